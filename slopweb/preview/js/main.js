// The bundler process. Each line in is an app, as {path: text}; each line out is its build.
import { createInterface } from "node:readline";
import { buildApp } from "./app.js";
import { Packages } from "./packages.js";
import { describe } from "./problems.js";

const packages = new Packages(process.argv[2]);

for await (const line of createInterface({ input: process.stdin })) {
  const files = new Map(Object.entries(JSON.parse(line)));
  const reply = await buildApp(files, packages).catch((error) => ({ errors: describe(error) }));
  await Bun.write(Bun.stdout, JSON.stringify(reply) + "\n");
}
process.exit();

// The bundler process. Each line in is an app and its packages' folder; each line out is its build.
import { createInterface } from "node:readline";
import { buildApp } from "./app.js";
import { Packages } from "./packages.js";
import { describe } from "./problems.js";

const installed = new Map();

async function build({ files, packages: folder }) {
  if (!installed.has(folder)) installed.set(folder, new Packages(folder));
  return buildApp(new Map(Object.entries(files)), installed.get(folder));
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await build(JSON.parse(line)).catch((error) => ({ errors: describe(error) }));
  await Bun.write(Bun.stdout, JSON.stringify(reply) + "\n");
}
process.exit();

// The bundler process. Each line in is an app and its packages' folder; each line out is its build.
import { createInterface } from "node:readline";
import { exitIfEsbuildIsGone } from "./liveness.js";
import { Packages } from "./packages.js";
import { buildPreview } from "./preview.js";
import { buildForProduction } from "./production.js";
import { describe } from "./problems.js";
import { Sources } from "./sources.js";

const installed = new Map();

async function build({ files, packages: folder, digests, ...about }) {
  if (!installed.has(folder)) installed.set(folder, new Packages(folder));
  const sources = new Sources(new Map(Object.entries(files)), installed.get(folder), about);
  return digests ? buildForProduction(sources, digests) : buildPreview(sources);
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await build(JSON.parse(line)).catch((error) => ({ errors: describe(error) }));
  if (reply.errors.length) await exitIfEsbuildIsGone();
  // Not Bun.write: once the pipe is full, it can send the start of a text twice.
  await new Promise((written) => process.stdout.write(JSON.stringify(reply) + "\n", written));
}
process.exit();

// The bundler process. Each line in is an app and its packages' folder; each line out is its build.
import { createInterface } from "node:readline";
import { buildFunction } from "./functions.js";
import { exitIfEsbuildIsGone } from "./liveness.js";
import { buildPreview } from "./modules/build.js";
import { textsOf } from "./modules/texts.js";
import { Packages } from "./packages.js";
import { buildForProduction } from "./production.js";
import { describe } from "./problems.js";
import { Sources } from "./sources.js";

const installed = new Map();

async function build({ files: whole, texts, wanted, packages: folder, ...about }) {
  const { files, lacks } = whole
    ? { files: new Map(Object.entries(whole)) }
    : textsOf(about.blobs, texts);
  if (lacks?.length) return { errors: [], lacks };
  if (!installed.has(folder)) installed.set(folder, new Packages(folder));
  const sources = new Sources(files, installed.get(folder), about);
  if (about.direct) return (await import("./direct/index.js")).answerDirectly(sources, about.direct);
  if (about.function) return buildFunction(sources, about.function);
  const buildApp = (app) => (about.production ? buildForProduction(app) : buildPreview(app, wanted));
  if (!about.isStart) return buildApp(sources);
  return (await import("./start/index.js")).buildStart(sources, buildApp, about.hasBackend);
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await build(JSON.parse(line)).catch((error) => ({ errors: describe(error) }));
  if (reply.errors.length) await exitIfEsbuildIsGone();
  // Not Bun.write: once the pipe is full, it can send the start of a text twice.
  await new Promise((written) => process.stdout.write(JSON.stringify(reply) + "\n", written));
}
process.exit();

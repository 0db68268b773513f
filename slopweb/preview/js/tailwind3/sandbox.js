// QuickJS, compiled to WebAssembly. It is given no function of ours, so it has no files, network or
// process to reach: a string goes in, and a string comes out.
import variant from "@jitl/quickjs-wasmfile-release-sync";
import * as esbuild from "esbuild";
import { newQuickJSWASMModuleFromVariant, newVariant } from "quickjs-emscripten-core";

const SECONDS = 5;
const PAGES = { initial: 256, maximum: 1024 }; // 16 to 64 MB
const STACK = 256 * 2 ** 10;
const LONGEST_RESULT = 2_000_000;

const { outputFiles } = await esbuild.build({
  entryPoints: [`${import.meta.dir}/inside.js`],
  bundle: true,
  write: false,
  globalName: "inside",
  target: "es2020",
  banner: { js: "var process = { env: {}, argv: [] }, console = { log() {}, warn() {} };" },
});

export async function evaluate(program) {
  // A module of its own, which is dropped whole, however the config left it.
  const bounded = newVariant(variant, { wasmMemory: new WebAssembly.Memory(PAGES) });
  const runtime = (await newQuickJSWASMModuleFromVariant(bounded)).newRuntime();
  const deadline = Date.now() + SECONDS * 1000;
  runtime.setMaxStackSize(STACK);
  runtime.setInterruptHandler(() => Date.now() > deadline);
  const context = runtime.newContext();
  const { value, error } = context.evalCode(`${outputFiles[0].text};inside.run(${program})`);
  if (Date.now() > deadline) throw new Error(`It did not finish within ${SECONDS} seconds.`);
  if (error) throw new Error(String(context.dump(error)?.message ?? "It failed.").slice(0, 500));
  const json = context.getString(value);
  if (json.length > LONGEST_RESULT) throw new Error("It is too large.");
  return json;
}

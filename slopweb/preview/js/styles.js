// Compiles a stylesheet with the app's major version of Tailwind, against its class names.
import { isLocalSheet } from "./sources.js";
import { compileWithTailwind4 } from "./tailwind4.js";

export const USES_TAILWIND =
  /@(import|tailwind|apply|layer|screen|theme|utility|(custom-)?variant|reference|plugin|config)\b|\btheme\(/;

/** What esbuild loads for the stylesheet at `path`. */
export async function loadStylesheet(path, sources) {
  const loader = isLocalSheet(path) ? "local-css" : "css";
  const compile = sources.usesTailwind3
    ? (await import("./tailwind3/compile.js")).compileWithTailwind3
    : compileWithTailwind4;
  try {
    const css = sources.read(path);
    if (!USES_TAILWIND.test(css)) return { contents: css, loader };
    return { contents: await compile(path, sources), loader };
  } catch (error) {
    return { errors: error.errors ?? [{ text: error.message }] };
  }
}

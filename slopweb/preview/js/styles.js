// Compiles a stylesheet with the app's major version of Tailwind, against its class names.
import { compileWithTailwind4 } from "./tailwind4.js";

const USES_TAILWIND =
  /@(import|tailwind|apply|layer|screen|theme|utility|(custom-)?variant|reference|plugin|config)\b|\btheme\(/;

/** What esbuild loads for the stylesheet at `path`. */
export async function loadStylesheet(path, sources) {
  const loader = path.endsWith(".module.css") ? "local-css" : "css";
  const css = sources.read(path);
  if (!USES_TAILWIND.test(css)) return { contents: css, loader };

  const compile = sources.usesTailwind3
    ? (await import("./tailwind3/compile.js")).compileWithTailwind3
    : compileWithTailwind4;
  try {
    return { contents: await compile(path, sources), loader };
  } catch (error) {
    return { errors: error.errors ?? [{ text: error.message }] };
  }
}

// esbuild expands import(`./${name}`), and the same in require(), by walking the real file system
// without asking any plugin. A module that could make it do so never reaches it.
import * as esbuild from "esbuild";

// Anything but a plain import statement.
const SUSPECT = /\b(require|module)\b|\\u|\bimport\b(?!\s*[\w{*"'])/;
const COMPUTED_IMPORT = /\bimport\((?!"(?:[^"\\]|\\.)*"[,)])/g;
const COMMON_JS = "__slopweb_common_js__";

/** The error for a module that names what it imports in any way but a plain string, or null. */
export async function refuseGlobs(path, source, loader) {
  if (loader === "json" || !SUSPECT.test(source)) return null;
  const refusal = (text, culprit) => {
    const line = source.slice(0, Math.max(0, source.search(culprit))).split("\n").length;
    return { errors: [{ text, location: { file: path.slice(1), line } }] };
  };

  // Printed by esbuild, every call has one spelling. Printed again with import() compiled away,
  // what still looks like one is only text in a string.
  const define = { require: COMMON_JS, module: COMMON_JS };
  const options = { loader, sourcefile: path.slice(1), define, minifyWhitespace: true };
  let printed, lowered;
  try {
    printed = (await esbuild.transform(source, options)).code;
    if (printed.includes(COMMON_JS)) {
      return refusal("Use import and export, not require or module.", /\b(require\s*\(|module\.)/);
    }
    lowered = (
      await esbuild.transform(source, { ...options, supported: { "dynamic-import": false } })
    ).code;
  } catch ({ errors }) {
    return { errors };
  }
  const computed = (code) => code.match(COMPUTED_IMPORT)?.length ?? 0;
  if (computed(printed) > computed(lowered) || /\bimport\.(source|defer)\(/.test(printed)) {
    return refusal(
      "import() needs a plain string, not a computed path.",
      /\bimport\s*\((?!\s*["'][^"']*["']\s*\))/,
    );
  }
  return null;
}

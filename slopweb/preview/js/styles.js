// Compiles a stylesheet with Tailwind, against the class names in the app's files.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { Scanner } from "@tailwindcss/oxide";
import { compile } from "tailwindcss";
import { isLocal, isRemote } from "./sources.js";

const USES_TAILWIND =
  /@(import|tailwind|apply|theme|utility|(custom-)?variant|reference|plugin|config)\b/;
const TAILWIND_SHEET = /^tailwindcss(?:\/(index|theme|preflight|utilities)(?:\.css)?)?$/;
const HOLDS_CLASSES = /\.(html|[jt]sx?|mjs|json)$/;
const REMOTE_IMPORT = /^[ \t]*@import\s+(?:url\(\s*)?["']?(?:https?:)?\/\/[^\s"')]+[^;\n]*;/gm;
const URL_TOKEN = /url\(\s*(?:"([^"]*)"|'([^']*)'|([^"'()\s]*))\s*\)/g;
const OLD_DIRECTIVE = /@tailwind\s+(base|components)/;

/** What esbuild loads for the stylesheet at `path`. */
export async function loadStylesheet(path, sources) {
  const loader = path.endsWith(".module.css") ? "local-css" : "css";
  const css = sources.read(path);
  if (!USES_TAILWIND.test(css)) return { contents: css, loader };

  const sheets = new Map();
  const remoteImports = [];
  const admit = (sheet) => {
    sheets.set(sheet.path, sheet.content);
    const old = sheet.content.match(OLD_DIRECTIVE);
    if (old) throw new Error(`"${old[0]}" is Tailwind 3. This is 4: use @import "tailwindcss".`);
    // Browsers ignore an @import that follows a rule, as it would once the sheets are joined.
    const content = sheet.content.replace(REMOTE_IMPORT, (rule) => (remoteImports.push(rule), ""));
    return { ...sheet, content };
  };
  try {
    const compiler = await compile(admit({ path, content: css }).content, {
      from: path,
      base: posix.dirname(path),
      loadStylesheet: async (specifier, base) => admit(imported(specifier, base, sources)),
      loadModule: async (specifier) => {
        throw new Error(`"${specifier}": Tailwind's @plugin and @config are not available.`);
      },
    });
    return { contents: remoteImports.join("") + compiler.build(classNames(sources)), loader };
  } catch (error) {
    return { errors: [placed(error.message, sheets)] };
  }
}

function imported(specifier, base, sources) {
  const own = specifier.match(TAILWIND_SHEET);
  if (own) {
    const file = Bun.resolveSync(`tailwindcss/${own[1] ?? "index"}.css`, import.meta.dir);
    return { path: "tailwindcss", base, content: readFileSync(file, "utf8") };
  }
  const path =
    sources.find(specifier, base) ??
    (isLocal(specifier) ? undefined : sources.findInPackages(specifier));
  if (!path?.endsWith(".css")) throw new Error(`There is no stylesheet "${specifier}".`);
  const folder = posix.dirname(path);
  return { path, base: folder, content: withAbsoluteUrls(sources.read(path), folder) };
}

/** Tailwind inlines an imported sheet, which would leave its relative URLs pointing nowhere. */
function withAbsoluteUrls(css, folder) {
  return css.replace(URL_TOKEN, (token, double, single, bare) => {
    const url = double ?? single ?? bare;
    return isRemote(url) || url.startsWith("@/") ? token : `url("${posix.resolve(folder, url)}")`;
  });
}

function classNames(sources) {
  const contents = [...sources.files]
    .filter(([path, content]) => content && HOLDS_CLASSES.test(path))
    .map(([path, content]) => ({ content, extension: posix.extname(path).slice(1) }));
  return new Scanner({}).scanFiles(contents);
}

/** Tailwind's message gives the place of a syntax error. For the rest it quotes the culprit. */
function placed(message, sheets) {
  const [, file, line, text] = message.match(/^(\/.+?):(\d+):\d+: (.*)/s) ?? [];
  if (file) return { text, location: { file: file.slice(1), line: Number(line) } };

  const culprit = message.match(/[`"]([^`"]+)[`"]/)?.[1];
  const [path, css] = [...sheets].find(([, css]) => css.includes(culprit)) ?? [...sheets][0];
  const lines = css.split("\n");
  const index = Math.max(
    0,
    lines.findIndex((line) => line.includes(culprit)),
  );
  return {
    text: message,
    location: { file: path.slice(1), line: index + 1, lineText: lines[index] },
  };
}

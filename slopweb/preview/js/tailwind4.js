// Tailwind 4, which the starter uses.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { Scanner } from "@tailwindcss/oxide";
import { compile } from "tailwindcss4";
import { takeMadeAhead } from "./ahead.js";
import { classNamesIn } from "./classNames.js";
import { loadPlugin } from "./plugins.js";
import { importedSheet, stylesKey } from "./sheets.js";

const TAILWIND_SHEET = /^tailwindcss(?:\/(index|theme|preflight|utilities)(?:\.css)?)?$/;
const REMOTE_IMPORT = /^[ \t]*@import\s+(?:url\(\s*)?["']?(?:https?:)?\/\/[^\s"')]+[^;\n]*;/gm;
const OLD_DIRECTIVE = /@tailwind\s+(base|components)/;

export async function compileWithTailwind4(path, sources) {
  // A compiler remembers each class that it has seen, so every build needs a new one.
  const key = `${path} ${stylesKey(sources)}`;
  const build = await takeMadeAhead(key, () => compilerOf(path, sources));
  const scan = (content, extension) => new Scanner({}).scanFiles([{ content, extension }]);
  return build(classNamesIn(sources, "4", scan));
}

async function compilerOf(path, sources) {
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
    const compiler = await compile(admit({ path, content: sources.read(path) }).content, {
      from: path,
      base: posix.dirname(path),
      loadStylesheet: async (specifier, base) => admit(imported(specifier, base, sources)),
      loadModule: async (name, base) => ({ path: name, base, module: await loadPlugin(name) }),
    });
    return (classNames) => remoteImports.join("") + compiler.build(classNames);
  } catch (error) {
    throw { errors: [placed(error.message, sheets)] };
  }
}

function imported(specifier, base, sources) {
  const own = specifier.match(TAILWIND_SHEET);
  if (!own) return importedSheet(specifier, base, sources);
  const file = Bun.resolveSync(`tailwindcss4/${own[1] ?? "index"}.css`, import.meta.dir);
  return { path: "tailwindcss", base, content: readFileSync(file, "utf8") };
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

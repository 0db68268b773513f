// The type checker's process. It reports only what would crash when the line runs.
// It reads the files in the request and TypeScript's own library, and nothing else of the host.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript5";
import { wouldCrash } from "./crashes.js";
import { serve } from "./requests.js";

const LIBRARY_FOLDER = dirname(ts.getDefaultLibFilePath({}));
const LIBRARY = new Map(
  readdirSync(LIBRARY_FOLDER)
    .filter((name) => /^lib\..*d\.ts$/.test(name))
    .map((name) => [`/lib/${name}`, join(LIBRARY_FOLDER, name)]),
);
const OPTIONS = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleDetection: ts.ModuleDetectionKind.Force,
  jsx: ts.JsxEmit.Preserve,
  allowJs: true,
  checkJs: true,
  allowImportingTsExtensions: true,
  noEmit: true,
  types: [],
  paths: { "@/*": ["/app/src/*"] },
};

/** @type {Map<string, ts.SourceFile>} The library's files, and those of the latest app. */
const parsed = new Map();

/**
 * @param {Map<string, string>} app
 * @returns {ts.CompilerHost}
 */
function hostOf(app) {
  /** @param {string} path */
  function getSourceFile(path) {
    const known = parsed.get(path);
    const onDisk = LIBRARY.get(path);
    if (known && (onDisk || known.text === app.get(path))) return known;
    const text = onDisk ? readFileSync(onDisk, "utf8") : app.get(path);
    if (text !== undefined) parsed.set(path, ts.createSourceFile(path, text, OPTIONS.target, true));
    return parsed.get(path);
  }
  for (const path of parsed.keys()) if (!app.has(path) && !LIBRARY.has(path)) parsed.delete(path);
  return {
    getSourceFile,
    fileExists: (path) => app.has(path),
    readFile: (path) => app.get(path),
    writeFile() {},
    getDefaultLibFileName: () => "/lib/lib.esnext.full.d.ts",
    getCurrentDirectory: () => "/app",
    getCanonicalFileName: (path) => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
  };
}

/** @param {{ files: Record<string, string>, used: string[] }} request `used` are in the bundle. */
function check({ files, used }) {
  const app = new Map(Object.entries(files).map(([path, text]) => [`/app/${path}`, text]));
  const declarations = [...app.keys()].filter((path) => path.endsWith(".d.ts"));
  const roots = used.map((path) => `/app/${path}`);
  const program = ts.createProgram([...roots, ...declarations], OPTIONS, hostOf(app));
  const sources = roots.flatMap((path) => program.getSourceFile(path) ?? []);
  const problems = sources.flatMap((source) =>
    program
      .getSemanticDiagnostics(source)
      .filter((diagnostic) => wouldCrash(diagnostic, source, program.getTypeChecker(), files))
      .map(({ messageText, start = 0 }) => ({
        message: ts.flattenDiagnosticMessageText(messageText, "\n").split("\n")[0],
        file: source.fileName.slice("/app/".length),
        line: source.getLineAndCharacterOfPosition(start).line + 1,
      })),
  );
  return { problems };
}

await serve(check);

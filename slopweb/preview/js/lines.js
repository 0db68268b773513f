// What a published build keeps of its source map. slopweb/projects/sites/lines.py reads it.
import { eachMapping, TraceMap } from "@jridgewell/trace-mapping";

const OWN = /^app:\/(?!node_modules\/|\.slopweb\/)(.+)/;

/**
 * Returns the app's files, and where each run of the script that has one source line begins:
 * `[line, column, file, source line]`, counted from 1. In a package's code, the source line is 0.
 * @param {string} sourceMap
 */
export function tableOfLines(sourceMap) {
  /** @type {Map<string, number>} */
  const files = new Map();
  const runs = [[0, 0, 0, 0]];
  eachMapping(new TraceMap(sourceMap), ({ source, originalLine, ...at }) => {
    const path = OWN.exec(source ?? "")?.[1];
    if (path && !files.has(path)) files.set(path, files.size);
    const [file, line] = path ? [files.get(path) ?? 0, originalLine ?? 0] : [0, 0];
    const last = runs[runs.length - 1];
    if (last[2] !== file || last[3] !== line) {
      runs.push([at.generatedLine, at.generatedColumn + 1, file, line]);
    }
  });
  return JSON.stringify([[...files.keys()], runs]);
}

// Colours for diffs. It has the parsers alone: all of CodeMirror would block the page as it loads.
import { parser as css } from "@lezer/css";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { parser as html } from "@lezer/html";
import { parser as javascript } from "@lezer/javascript";

function parserOf(path) {
  if (/\.[cm]?[jt]sx?$|\.json$/.test(path)) {
    const dialect = path.endsWith(".ts") ? "ts" : path.endsWith(".tsx") ? "jsx ts" : "jsx";
    return javascript.configure({ dialect });
  }
  return path.endsWith(".css") ? css : /\.(html|svg)$/.test(path) ? html : null;
}

/** Each line as a list of [text, classes]. */
export function highlighted(path, lines) {
  const parser = parserOf(path);
  if (!parser) return lines.map((line) => [[line, ""]]);
  const code = lines.join("\n");
  const result = [[]];
  const add = (text, classes) => result.at(-1).push([text, classes]);
  highlightCode(code, parser.parse(code), classHighlighter, add, () => result.push([]));
  return result;
}

// Syntax, for the editor and for diffs. It is loaded when one of them is first shown.
import { css } from "@codemirror/lang-css";
import { html } from "@codemirror/lang-html";
import { javascript } from "@codemirror/lang-javascript";
import { classHighlighter, highlightCode } from "@lezer/highlight";

export function languageOf(path) {
  if (/\.[cm]?[jt]sx?$|\.json$/.test(path)) {
    return javascript({ jsx: !path.endsWith(".ts"), typescript: /\.tsx?$/.test(path) });
  }
  return path.endsWith(".css") ? css() : /\.(html|svg)$/.test(path) ? html() : null;
}

/** Each line as a list of [text, classes]. */
export function highlighted(path, lines) {
  const parser = languageOf(path)?.language.parser;
  if (!parser) return lines.map((line) => [[line, ""]]);
  const code = lines.join("\n");
  const result = [[]];
  const add = (text, classes) => result.at(-1).push([text, classes]);
  highlightCode(code, parser.parse(code), classHighlighter, add, () => result.push([]));
  return result;
}

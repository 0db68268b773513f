// Syntax, for the editor.
import { css } from "@codemirror/lang-css";
import { html } from "@codemirror/lang-html";
import { javascript } from "@codemirror/lang-javascript";

export function languageOf(path) {
  if (/\.[cm]?[jt]sx?$|\.json$/.test(path)) {
    return javascript({ jsx: !path.endsWith(".ts"), typescript: /\.tsx?$/.test(path) });
  }
  return path.endsWith(".css") ? css() : /\.(html|svg)$/.test(path) ? html() : null;
}

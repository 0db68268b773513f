// The app's index.html, pointed at its build.
import * as esbuild from "esbuild";
import { Problem } from "./problems.js";
import { isRemote } from "./sources.js";

export const SCRIPT = "/_slopweb/app.js";
export const STYLES = "/_slopweb/app.css";
export const BRIDGE = "/_slopweb/bridge.js";

const { outputFiles } = await esbuild.build({
  entryPoints: [`${import.meta.dir}/bridge/index.js`],
  bundle: true,
  minify: true,
  write: false,
});
export const bridge = outputFiles[0].text;

/** The page to serve, and the scripts and stylesheets in it that the build starts from. */
export function readPage(sources) {
  if (!sources.has("/index.html")) throw new Problem("The app needs this file.", "index.html", 1);
  const original = sources.read("/index.html");
  const entries = [];
  const take = (attribute, required) => ({
    element(element) {
      const url = element.getAttribute(attribute);
      const path = isRemote(url) ? undefined : sources.find(url, "/");
      if (path) {
        entries.push(path);
        element.remove();
      } else if (required && !isRemote(url)) {
        const line = original.split("\n").findIndex((text) => text.includes(url)) + 1;
        throw new Problem(`There is no file "${url}".`, "index.html", line);
      }
    },
  });
  const html = new HTMLRewriter()
    .on("script[type=module][src]", take("src", true))
    .on("link[rel=stylesheet][href]", take("href", false))
    .transform(original);

  const tags =
    `<script src="${BRIDGE}"></script><link rel="stylesheet" href="${STYLES}">` +
    `<script type="module" src="${SCRIPT}"></script>`;
  return {
    entries,
    html: /<\/head>/i.test(html) ? html.replace(/<\/head>/i, `${tags}$&`) : html + tags,
  };
}

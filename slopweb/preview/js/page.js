// The app's index.html, pointed at its build.
import { Problem } from "./problems.js";
import { isRemote } from "./sources.js";

export const PAGE = "/index.html";

/** The scripts and stylesheets that a build starts from, and the page with `tags` in their place. */
export function readPage(sources) {
  if (!sources.has(PAGE)) throw new Problem("The app needs this file.", "index.html", 1);
  const original = sources
    .read(PAGE)
    .replace(/%(VITE_\w+)%/g, (all, name) => sources.env[name] ?? all);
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

  const withTags = (tags) =>
    /<\/head>/i.test(html) ? html.replace(/<\/head>/i, `${tags}$&`) : html + tags;
  return { entries, withTags };
}

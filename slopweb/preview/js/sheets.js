// What both versions of Tailwind need of an app: its imported stylesheets and its class names.
import { posix } from "node:path";
import { isLocal, isRemote } from "./sources.js";

const HOLDS_CLASSES = /\.(html|[jt]sx?|mjs|json)$/;
const IS_LOCK = /(^|\/)package-lock\.json$/;
const URL_TOKEN = /url\(\s*(?:"([^"]*)"|'([^']*)'|([^"'()\s]*))\s*\)/g;

export function importedSheet(specifier, base, sources) {
  const path =
    sources.find(specifier, base) ??
    (isLocal(specifier) ? undefined : sources.findInPackages(specifier));
  if (!path?.endsWith(".css")) throw new Error(`There is no stylesheet "${specifier}".`);
  const folder = posix.dirname(path);
  return { path, base: folder, content: withAbsoluteUrls(sources.read(path), folder) };
}

/** An imported sheet is inlined, which would leave its relative URLs pointing nowhere. */
function withAbsoluteUrls(css, folder) {
  return css.replace(URL_TOKEN, (token, double, single, bare) => {
    const url = double ?? single ?? bare;
    return isRemote(url) || url.startsWith("@/") ? token : `url("${posix.resolve(folder, url)}")`;
  });
}

export function textsWithClasses(sources) {
  return [...sources.files]
    .filter(([path, content]) => content && HOLDS_CLASSES.test(path) && !IS_LOCK.test(path))
    .map(([path, content]) => ({ content, extension: posix.extname(path).slice(1) }));
}

// What both versions of Tailwind need of an app: its imported stylesheets.
import { posix } from "node:path";
import { digest } from "./digest.js";
import { isLocal, isRemote, isSheet } from "./sources.js";
import { CONFIGS } from "./vite/aliases.js";

const URL_TOKEN = /url\(\s*(?:"([^"]*)"|'([^']*)'|([^"'()\s]*))\s*\)/g;

export function importedSheet(specifier, base, sources) {
  const path =
    sources.find(specifier, base) ??
    (isLocal(specifier) ? undefined : sources.findInPackages(specifier));
  if (!path || !isSheet(path)) throw new Error(`There is no stylesheet "${specifier}".`);
  const folder = posix.dirname(path);
  return { path, base: folder, content: withAbsoluteUrls(sources.read(path), folder) };
}

/** An imported sheet is inlined, which would leave its relative URLs pointing nowhere. */
function withAbsoluteUrls(css, folder) {
  return withUrls(css, (url) => (url.startsWith("@/") ? url : posix.resolve(folder, url)));
}

/** Changes whenever what a stylesheet imports or names may have. */
export function stylesKey({ blobs, packages }) {
  const paths = Object.keys(blobs).filter((path) => !/\.[jt]sx?$/.test(path));
  const sheets = paths.filter((path) => isSheet(path) || CONFIGS.includes(path)).map((path) => blobs[path]);
  return digest(packages.folder, paths, sheets);
}

export const withUrls = (css, change) =>
  css.replace(URL_TOKEN, (token, double, single, bare) => {
    const url = double ?? single ?? bare;
    return isRemote(url) ? token : `url("${change(url)}")`;
  });

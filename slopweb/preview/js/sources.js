// All that a build can see: the app's files, and the installed packages under /node_modules.
// Paths here are virtual. Nothing that an app names is looked up anywhere else on the host.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { aliasesIn, targetsOf } from "./vite/aliases.js";

// In Vite's order.
const SUFFIXES = ["", ".mjs", ".js", ".ts", ".jsx", ".tsx", ".json"];
const IN_PACKAGES = "/node_modules/";

export const isRemote = (specifier) => /^(https?:|data:|\/\/|#)/.test(specifier);
export const isLocal = (specifier) => /^(\.\.?(\/|$)|\/|@\/)/.test(specifier);
export const isSheet = (path) => /\.(css|s[ac]ss)$/.test(path);
export const isLocalSheet = (path) => /\.module\.\w+$/.test(path);
export const inPackages = (path) => path.startsWith(IN_PACKAGES);

export class Sources {
  #sheets = new Map();

  constructor(files, packages, { blobs, env, prebundled, usesTailwind3 }) {
    Object.assign(this, { files, packages, blobs, env, prebundled, usesTailwind3 });
    this.aliases = aliasesIn(files);
    this.rewrite = (path, text) => text;
  }

  /** The paths that a relative, absolute or aliased specifier may stand for. */
  pathsOf(specifier, folder) {
    const usual = specifier.startsWith("@/")
      ? posix.resolve("/src", specifier.slice(2))
      : posix.resolve(folder, specifier);
    return [...targetsOf(this.aliases, specifier), usual];
  }

  /** The file that an alias of the app's own names, or undefined. */
  findAliased(specifier) {
    return targetsOf(this.aliases, specifier).map((path) => this.#at(path)).find(Boolean);
  }

  /** The file that a relative, absolute or aliased specifier names, or undefined. */
  find(specifier, folder) {
    return this.pathsOf(specifier, folder).map((path) => this.#at(path)).find(Boolean);
  }

  #at(wanted) {
    // TypeScript lets "./a.js" stand for a.ts.
    const stems = [wanted, `${wanted}/index`, wanted.replace(/\.jsx?$/, "")];
    const candidates = stems.flatMap((stem) => SUFFIXES.map((suffix) => stem + suffix));
    return candidates.find((path) => this.has(path));
  }

  /** The stylesheet or asset that a bare specifier names in an installed package, or undefined. */
  findInPackages(specifier) {
    const file = this.packages.locate(specifier);
    return file && IN_PACKAGES + file;
  }

  has(path) {
    return inPackages(path) ? Boolean(this.onDisk(path)) : this.files.has(path.slice(1));
  }

  /** A file's text, as CSS if it is Sass. */
  read(path) {
    if (!/\.s[ac]ss$/.test(path)) return this.text(path);
    if (!this.#sheets.has(path)) {
      this.#sheets.set(path, require("./vite/sass.js").compileSass(path, this));
    }
    return this.#sheets.get(path);
  }

  text(path) {
    if (inPackages(path)) return readFileSync(this.onDisk(path), "utf8");
    const text = this.files.get(path.slice(1));
    if (text === null) throw new Error(`${path.slice(1)} is a binary file, not text.`);
    return text;
  }

  onDisk(path) {
    return this.packages.file(path.slice(IN_PACKAGES.length));
  }
}

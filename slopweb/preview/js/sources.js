// All that a build can see: the app's files, and the installed packages under /node_modules.
// Paths here are virtual. Nothing that an app names is looked up anywhere else on the host.
import { readFileSync } from "node:fs";
import { posix } from "node:path";

// In Vite's order.
const SUFFIXES = ["", ".mjs", ".js", ".ts", ".jsx", ".tsx", ".json"];
const IN_PACKAGES = "/node_modules/";

export const isRemote = (specifier) => /^(https?:|data:|\/\/|#)/.test(specifier);
export const isLocal = (specifier) => /^(\.\.?(\/|$)|\/|@\/)/.test(specifier);
export const inPackages = (path) => path.startsWith(IN_PACKAGES);

export class Sources {
  constructor(files, packages, { env, prebundled, usesTailwind3 }) {
    Object.assign(this, { files, packages, env, prebundled, usesTailwind3 });
  }

  /** The file that a relative, absolute or `@/` specifier names, or undefined. */
  find(specifier, folder) {
    const wanted = specifier.startsWith("@/")
      ? posix.resolve("/src", specifier.slice(2))
      : posix.resolve(folder, specifier);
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

  read(path) {
    if (inPackages(path)) return readFileSync(this.onDisk(path), "utf8");
    const text = this.files.get(path.slice(1));
    if (text === null) throw new Error(`${path.slice(1)} is a binary file, not text.`);
    return text;
  }

  onDisk(path) {
    return this.packages.file(path.slice(IN_PACKAGES.length));
  }
}

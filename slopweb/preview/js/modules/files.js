// Resolves and loads for the preview, by the same rules as for a published build.
import { posix } from "node:path";
import { Build } from "../app.js";
import { inPackages } from "../sources.js";

/**
 * @typedef {import("../sources.js").Sources & {
 *   files: Map<string, string | null>,
 *   blobs: Record<string, string>,
 *   packages: import("../packages.js").Packages,
 *   prebundled: string[],
 *   env: Record<string, string>,
 * }} App
 */

/** It notes each file that it gives an address. */
export class PreviewFiles extends Build {
  /** @param {App} sources */
  constructor(sources, entries = /** @type {string[]} */ ([])) {
    super(sources, entries);
    this.app = sources;
  }

  /** @param {string} specifier */
  resolveScript(specifier) {
    const isScript = this.app.packages.isScript(specifier);
    return isScript ? { path: specifier, namespace: "package" } : undefined;
  }

  /** @param {string} path */
  placeOf(path) {
    const packages = posix.basename(this.app.packages.folder);
    return inPackages(path) ? `/_slopweb/${packages}${path}` : path;
  }
}

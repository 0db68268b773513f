// The build that is published: one minified script, with only what it uses of its packages.
import { posix } from "node:path";
import { Build } from "./app.js";
import { packageWithoutInputMap, withoutInputMap } from "./inputMaps.js";
import { tableOfLines } from "./lines.js";
import { PAGE, readPage } from "./page.js";
import { inPackages, isSheet } from "./sources.js";
import { withoutNode } from "./vite/withoutNode.js";

const digestOf = (content) => Bun.hash(content).toString(16);

/** A name that changes with the content, so that browsers can keep the file for good. */
function hashed(path, digest) {
  const { name, ext } = posix.parse(path);
  return `/_assets/${name}-${digest}${ext}`;
}

export async function buildForProduction(sources) {
  const page = readPage(sources);
  const build = new ProductionBuild(sources, page.entries);
  const output = await build.run("production", {
    minify: true,
    sourcemap: "external",
    sourcesContent: false,
    plugins: [withoutNode(sources.packages), sources.packages.confinement()],
  });
  const [script, styles] = [".js", ".css"].map((type) =>
    hashed(`app${type}`, digestOf(output(type))),
  );
  return build.reply({
    [PAGE]: page.withTags(
      `<link rel="stylesheet" href="${styles}"><script type="module" src="${script}"></script>`,
    ),
    [script]: output(".js"),
    [styles]: output(".css"),
    // No URL's path begins like this, so it is never served.
    [`lines:${script}`]: tableOfLines(output(".js.map")),
  });
}

/** A worker's script, or a stylesheet that the app wants by itself. */
export async function buildApart(sources, path, outer) {
  const build = Object.assign(new ProductionBuild(sources, [path]), { outer });
  const plugins = [withoutNode(sources.packages), sources.packages.confinement()];
  const output = await build.run("production", { format: "iife", minify: true, plugins });
  return { text: output(isSheet(path) ? ".css" : ".js"), build };
}

/** Packages are left to esbuild's own resolver, which `confinement` keeps inside their folder. */
export class ProductionBuild extends Build {
  resolve(request, build) {
    const isPackages = request.namespace === "file" && request.kind !== "entry-point";
    if (isPackages) return undefined;
    const found = super.resolve(request, build);
    // A package's own worker imports its other files.
    const isItsScript = found.namespace === "app" && inPackages(found.path) && /\.[cm]?js$/.test(found.path);
    return isItsScript ? { path: this.sources.onDisk(found.path) } : found;
  }

  resolveScript(specifier, kind, build) {
    const { packages } = this.sources;
    const from = { kind, namespace: "file", resolveDir: packages.folder };
    return packages.isScript(specifier) ? build.resolve(specifier, from) : undefined;
  }

  async load(module) {
    if (module.namespace === "file") return packageWithoutInputMap(module.path);
    return withoutInputMap(await super.load(module));
  }

  placeOf(path) {
    if (inPackages(path)) return `/_assets/${posix.basename(this.sources.packages.folder)}${path}`;
    return hashed(path, this.sources.blobs[path.slice(1)].slice(0, 16));
  }
}

// The build that is published: one minified script, with only what it uses of its packages.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { Build } from "./app.js";
import { PAGE, readPage } from "./page.js";
import { inPackages } from "./sources.js";

const digestOf = (content) => Bun.hash(content).toString(16);

/** A name that changes with the content, so that browsers can keep the file for good. */
function hashed(path, digest) {
  const { name, ext } = posix.parse(path);
  return `/_assets/${name}-${digest}${ext}`;
}

export async function buildForProduction(sources, digests) {
  const page = readPage(sources);
  const build = new ProductionBuild(sources, page.entries, digests);
  const output = await build.run("production", {
    minify: true,
    plugins: [sources.packages.confinement()],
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
  });
}

/** Packages are left to esbuild's own resolver, which `confinement` keeps inside their folder. */
class ProductionBuild extends Build {
  constructor(sources, entries, digests) {
    super(sources, entries);
    this.digests = digests;
  }

  resolve(request, build) {
    const isPackages = request.namespace === "file" && request.kind !== "entry-point";
    return isPackages ? undefined : super.resolve(request, build);
  }

  resolveScript(specifier, kind, build) {
    const { packages } = this.sources;
    const from = { kind, namespace: "file", resolveDir: packages.folder };
    return packages.isScript(specifier) ? build.resolve(specifier, from) : undefined;
  }

  load(module) {
    return module.namespace === "file" ? undefined : super.load(module);
  }

  placeOf(path) {
    const own = !inPackages(path) && this.digests[path.slice(1)];
    return hashed(path, own || digestOf(readFileSync(this.sources.onDisk(path))));
  }
}

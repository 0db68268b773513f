// The installed packages. They are bundled once, so that a build compiles only the app's own code.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import * as esbuild from "esbuild";
import { withoutNode } from "./vite/withoutNode.js";

const INLINED = [".png", ".jpg", ".gif", ".svg", ".webp", ".woff", ".woff2", ".ttf", ".eot"];

export const SHARED_OPTIONS = {
  bundle: true,
  format: "esm",
  target: "es2022",
  logLevel: "silent",
  tsconfigRaw: {},
  // For the files that packages' own stylesheets name.
  loader: Object.fromEntries(INLINED.map((extension) => [extension, "dataurl"])),
};

const PICTURE = /\.(png|gif|svg|jpg)$/;
const MOST_BESIDE = 12;
const ALWAYS = ["react/jsx-runtime", "react/jsx-dev-runtime", "react-dom/client"];
// What CommonJS exports is only known by running it. These name every export plainly.
const PLAIN_COMMON_JS = ["react", "react-dom"];
const VERSION = Bun.hash(esbuild.version + readFileSync(import.meta.path, "utf8"));

export const packageName = (specifier) => specifier.match(/^(@[^/]*\/)?[^/]*/)[0];

export class Packages {
  #prebundles = new Map();
  #located = new Map();

  constructor(folder) {
    this.folder = realpathSync(folder);
    this.modules = join(this.folder, "node_modules");
    // As under npm, what another package has brought along can be imported too.
    const within = (scope) => readdirSync(join(this.modules, scope)).map((name) => `${scope}/${name}`);
    this.names = readdirSync(this.modules).flatMap((name) => (name[0] === "@" ? within(name) : name));
  }

  /** Leaflet finds its other markers by the address of the one that its stylesheet names. */
  withPicturesBeside(file) {
    const beside = PICTURE.test(file) ? readdirSync(dirname(file)).filter((name) => PICTURE.test(name)) : [];
    const files = beside.map((name) => this.file(relative(this.modules, join(dirname(file), name))));
    return beside.length > MOST_BESIDE ? [file] : [file, ...files.filter(Boolean)];
  }

  /** The real path of a file under node_modules. Undefined if it is missing or leads outside. */
  file(name) {
    const path = join(this.modules, name);
    const real = existsSync(path) ? realpathSync(path) : "";
    return real.startsWith(this.modules + sep) && statSync(real).isFile() ? real : undefined;
  }

  /** Where a bare specifier leads, relative to node_modules. Undefined if nowhere. */
  locate(specifier) {
    const file = this.#located.get(specifier) ?? this.#locate(specifier);
    if (file) this.#located.set(specifier, file);
    return file;
  }

  #locate(specifier) {
    const name = packageName(specifier);
    if (!this.names.includes(name) || specifier.split(/[\\/]/).includes("..")) return undefined;
    const manifest = this.file(`${name}/package.json`);
    if (!manifest) return undefined;
    const { exports } = JSON.parse(readFileSync(manifest, "utf8"));
    const style = exports?.[`.${specifier.slice(name.length)}`]?.style;
    try {
      const path = style
        ? join(this.modules, name, style)
        : Bun.resolveSync(specifier, this.folder);
      const file = relative(this.modules, path).replaceAll(sep, "/");
      return this.file(file) && file;
    } catch {
      return undefined;
    }
  }

  isScript(specifier) {
    return /\.[cm]?js$/.test(this.locate(specifier) ?? "");
  }

  /**
   * These entry points as ES modules that share one copy of what they have in common.
   */
  async prebundle(wanted) {
    const id = Bun.hash(JSON.stringify([this.folder, `${VERSION}`, wanted.toSorted()]));
    const key = id.toString(36);
    if (!this.#prebundles.has(key)) {
      const folder = join(this.folder, `prebundle-${key}`);
      if (!existsSync(folder)) await this.#bundle(wanted, folder);
      const index = JSON.parse(readFileSync(join(folder, "index.json"), "utf8"));
      const url = (file) => `/_slopweb/packages/${key}/${file}`;
      this.#prebundles.set(key, {
        files: Object.fromEntries(index.files.map((file) => [url(file), join(folder, file)])),
        entries: new Map(
          index.entries.map(({ file, style, ...entry }) => [
            entry.specifier,
            { ...entry, url: url(file), styleUrl: style && url(style) },
          ]),
        ),
      });
    }
    return this.#prebundles.get(key);
  }

  async #bundle(wanted, folder) {
    const specifiers = [...new Set([...ALWAYS, ...wanted])].filter((s) => this.isScript(s));
    const stem = (specifier) => specifier.replaceAll("/", "+");
    const scratch = await mkdtemp(`${folder}-`);
    try {
      const { metafile } = await esbuild.build({
        ...SHARED_OPTIONS,
        absWorkingDir: this.folder,
        entryPoints: specifiers.map((specifier) => ({ in: specifier, out: stem(specifier) })),
        outdir: scratch,
        splitting: true,
        metafile: true,
        define: { "process.env.NODE_ENV": '"development"' },
        minifyWhitespace: true,
        plugins: [withoutNode(this), this.confinement()],
      });
      const outputs = new Map(
        Object.entries(metafile.outputs).map(([path, output]) => [path.split("/").at(-1), output]),
      );
      const entries = specifiers.map((specifier) => {
        const file = `${stem(specifier)}.js`;
        const { entryPoint, exports, cssBundle } = outputs.get(file);
        const commonJs = metafile.inputs[entryPoint].format === "cjs";
        const names = commonJs ? this.#assignedExports(specifier, metafile) : exports;
        return { specifier, file, names, commonJs, style: cssBundle?.split("/").at(-1) };
      });
      const index = { files: [...outputs.keys()], entries };
      await writeFile(join(scratch, "index.json"), JSON.stringify(index));
      await rename(scratch, folder).catch((error) => {
        if (!existsSync(folder)) throw error; // Otherwise another process got there first.
      });
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  #assignedExports(specifier, { inputs }) {
    const name = packageName(specifier);
    if (!PLAIN_COMMON_JS.includes(name)) return null;
    const code = Object.keys(inputs)
      .filter((path) => path.startsWith(`node_modules/${name}/`))
      .map((path) => readFileSync(join(this.folder, path), "utf8"));
    return [...new Set(code.join().match(/(?<=\bexports\.)\w+(?=\s*=)/g))];
  }

  confinement() {
    const inside = ({ path }) => path.startsWith(this.modules + sep);
    const refusal = { errors: [{ text: "A package imports a file from outside the packages." }] };
    return {
      name: "confinement",
      setup: (build) =>
        build.onLoad({ filter: /.*/, namespace: "file" }, (file) =>
          inside(file) ? null : refusal,
        ),
    };
  }
}

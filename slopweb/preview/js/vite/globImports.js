// Writes out `import.meta.glob`, and an import with a name in its path, from the app's own files.
import { posix } from "node:path";
import picomatch from "picomatch";
import { Problem } from "../problems.js";
import { Script, spliced } from "../script.js";

/** @typedef {import("../script.js").Node} Node */
/** @typedef {import("../modules/files.js").App} App */

const MAY_HAVE_ONE = /\bimport\.meta\.glob\b|\bimport\(\s*`/;
/** As in Vite, the path must name a folder and an extension. */
const VARIABLE_PATH = /^(\.{1,2}|@)\/(?:[\w.-]+\/)+[\w.*/-]*\.\w+$/;

/**
 * Every line stays where it is.
 * @param {string} path
 * @param {string} text
 * @param {App} sources
 */
export function withGlobsExpanded(path, text, sources) {
  if (!MAY_HAVE_ONE.test(text)) return text;
  const script = new Script(path, text);
  /** @type {string[]} */
  const imports = [];

  /** @param {Node} call */
  function table({ arguments: [first, second], start }) {
    const fail = () => {
      const message =
        "import.meta.glob takes only plain strings, and options that are spelled out.";
      throw new Problem(message, path.slice(1), script.placeOf(start).line);
    };
    const {
      eager,
      as,
      query = as ?? "",
      import: name = as && "default",
    } = second ? dataOf(second, fail) : {};
    const suffix =
      typeof query === "string"
        ? query.replace(/^\??(?=.)/, "?")
        : `?${new URLSearchParams(query)}`;
    const entries = matches([dataOf(first, fail)].flat(), path, sources).map(([key, file]) => {
      const [specifier, member] = [
        JSON.stringify(file + suffix),
        name ? `[${JSON.stringify(name)}]` : "",
      ];
      const local = `__glob${imports.length}`;
      if (eager) imports.push(`import * as ${local} from ${specifier};`);
      const value = eager
        ? local + member
        : `() => import(${specifier}).then((all) => all${member})`;
      return `${JSON.stringify(key)}: ${value}`;
    });
    return `({${entries}})`;
  }

  /** @param {Node} template */
  function choice(template) {
    const pattern = template.quasis.map((/** @type {Node} */ { value }) => value.cooked).join("*");
    const found = VARIABLE_PATH.test(pattern) ? matches([pattern], path, sources) : [];
    if (!found.length) return undefined;
    const entries = found.map(([key, file]) => {
      const written = pattern.startsWith("@") ? file.replace("/src", "@") : key;
      return `${JSON.stringify(written)}: () => import(${JSON.stringify(file)})`;
    });
    const unknown = '() => Promise.reject(new Error("The app has no such file to import."))';
    return `(({${entries}})[${script.sourceOf(template).replaceAll("\n", " ")}] ?? (${unknown}))()`;
  }

  const splices = script.nodes.flatMap((node) => {
    const isGlob =
      node.callee?.object?.type === "MetaProperty" && node.callee.property.name === "glob";
    const isVariable = node.type === "ImportExpression" && node.source.expressions?.length;
    const put = isGlob ? table(node) : isVariable && choice(node.source);
    const lines = put && script.sourceOf(node).replace(/[^\n]/g, "");
    return put
      ? [
          /** @type {import("../script.js").Splice} */ ([
            node.start,
            node.end,
            put.replace(/\)$/, `${lines})`),
          ]),
        ]
      : [];
  });
  return `${spliced(text, splices)}\n${imports.join("")}`;
}

/**
 * Returns each matching file's key, as Vite spells it, and its path.
 * @param {string[]} patterns
 * @param {string} importer
 * @param {App} sources
 */
function matches(patterns, importer, sources) {
  const folder = posix.dirname(importer);
  const absolute = (/** @type {string} */ pattern) =>
    pattern.startsWith("**")
      ? `/${pattern}`
      : sources.pathsOf(pattern, folder.replace(/[[\]()]/g, "\\$&"))[0];
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!"));
  const ignore = patterns
    .filter((pattern) => pattern.startsWith("!"))
    .map((pattern) => absolute(pattern.slice(1)));
  const isMatch = picomatch(wanted.map(absolute), { ignore });
  const isRelative = wanted.every((pattern) => pattern.startsWith("."));
  return [...sources.files.keys()]
    .map((file) => `/${file}`)
    .filter((file) => file !== importer && isMatch(file))
    .sort()
    .map((file) => [
      isRelative ? posix.relative(folder, file).replace(/^(?!\.\.\/)/, "./") : file,
      file,
    ]);
}

/** @type {(node: Node, fail: () => never) => any} */
function dataOf(node, fail) {
  if (node?.type === "Literal") return node.value;
  if (node?.type === "TemplateLiteral" && !node.expressions.length)
    return node.quasis[0].value.cooked;
  if (node?.type === "ArrayExpression")
    return node.elements.map((/** @type {Node} */ one) => dataOf(one, fail));
  if (node?.type !== "ObjectExpression") return fail();
  return Object.fromEntries(
    node.properties.map((/** @type {Node} */ { key, value }) => [
      key?.name ?? key?.value,
      dataOf(value, fail),
    ]),
  );
}

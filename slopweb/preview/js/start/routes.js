// Writes the route tree that TanStack's plugin would, so a new route needs no generator.

const ROUTE_FILE = /^src\/routes\/(?!(.*\/)?-).*\.[jt]sx?$/;
const DECLARATION = /\bcreate(Lazy)?FileRoute\(\s*["'`]([^"'`\n]*)["'`]/;

/** @param {Map<string, string | null>} files */
export function routeTree(files) {
  /** @type {Map<string, { file?: string, lazy?: string }>} */
  const routes = new Map();
  for (const [path, text] of files) {
    const [, isLazy, id] = (ROUTE_FILE.test(path) && text?.match(DECLARATION)) || [];
    if (id)
      routes.set(id, { ...routes.get(id), [isLazy ? "lazy" : "file"]: JSON.stringify(`/${path}`) });
  }
  const ids = [...routes.keys()].sort();
  const nameOf = (/** @type {string} */ id) => (id ? `route${ids.indexOf(id)}` : "root");
  const parentOf = (/** @type {string} */ id) =>
    ids.findLast((other) => !other.endsWith("/") && id.startsWith(`${other}/`)) ?? "";

  const lines = ids.map((id) => {
    const { file, lazy } = routes.get(id) ?? {};
    const [name, own] = [nameOf(id), id.slice(parentOf(id).length)];
    const place = JSON.stringify({ id: own, path: pathOf(own) });
    return [
      file
        ? `import { Route as ${name} } from ${file};`
        : `const ${name} = createFileRoute(${JSON.stringify(id)})();`,
      `${name}.update({ ...${place}, getParentRoute: () => ${nameOf(parentOf(id))} });`,
      lazy ? `${name}.lazy(() => import(${lazy}).then(({ Route }) => Route));` : "",
    ].join(" ");
  });
  const families = [...Map.groupBy(ids, parentOf)].map(
    ([parent, children]) => `${nameOf(parent)}.addChildren([${children.map(nameOf)}]);`,
  );
  return [
    'import { createFileRoute } from "@tanstack/react-router";',
    'import { Route as root } from "/src/routes/__root";',
    ...lines,
    ...families,
    "export const routeTree = root;",
  ].join("\n");
}

/** A layout's segment begins with `_` and a group's is in brackets. Neither is in the address. */
function pathOf(/** @type {string} */ id) {
  const segments = id.split("/").filter((segment) => !/^_|^\(.*\)$/.test(segment));
  return segments.map((segment) => segment.replace(/_$/, "")).join("/") || undefined;
}

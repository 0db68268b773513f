// As under Vite, a package that asks for one of Node's modules as it runs gets an empty one.
import { builtinModules } from "node:module";

/**
 * A plain import of one stays an error, as such a package cannot do without it.
 * @param {import("../packages.js").Packages} packages
 * @returns {import("esbuild").Plugin}
 */
export const withoutNode = (packages) => ({
  name: "without-node",
  setup(build) {
    const filter = new RegExp(`^(node:.*|${builtinModules.join("|")})$`);
    build.onResolve({ filter, namespace: "file" }, ({ path, kind }) => {
      const isLeft = kind === "import-statement" || packages.names.includes(path.split("/")[0]);
      return isLeft ? undefined : { path, namespace: "empty" };
    });
    build.onLoad({ filter: /.*/, namespace: "empty" }, () => ({
      contents: "module.exports = {};",
    }));
  },
});

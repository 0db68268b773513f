// Finds the app's pages: those that its router declares, and those that it links to.
import { rootFiber } from "./react.js";

/** @typedef {{ path?: string, children?: Route[] }} Route */

/** The addresses of React Router's routes. One with a parameter is found only by a link to it. */
export function declaredRoutes() {
  /** @type {string[]} */
  const found = [];

  /**
   * @param {import("./react.js").Fiber | null | undefined} first
   * @param {string} base The path that the routes around this part of the tree have matched.
   * @param {(path: string) => string} addressOf
   */
  function walk(first, base, addressOf) {
    for (let fiber = first; fiber; fiber = fiber.sibling) {
      const { router, navigator, basename, match, children } = fiber.memoizedProps ?? {};
      const toAddress = navigator?.createHref
        ? (/** @type {string} */ path) =>
            navigator.createHref({ pathname: join(basename ?? "/", path) })
        : addressOf;
      const declared = router?.routes ?? routesIn(children);
      if (Array.isArray(declared)) found.push(...pathsOf(declared, base).map(toAddress));
      walk(fiber.child, match?.pathnameBase ?? base, toAddress);
    }
  }

  walk(rootFiber(), "/", (path) => path);
  return found;
}

/**
 * The routes among an element's children.
 * @param {any} children
 * @returns {Route[]}
 */
function routesIn(children) {
  return [children].flat(3).flatMap((child) => {
    const props = child?.props ?? {};
    if (child?.type === Symbol.for("react.fragment")) return routesIn(props.children);
    const isRoute =
      typeof child?.type === "function" &&
      ("element" in props ||
        "Component" in props ||
        ("path" in props && routesIn(props.children).length > 0));
    const path = typeof props.path === "string" ? props.path : undefined;
    return isRoute ? [{ path, children: routesIn(props.children) }] : [];
  });
}

/**
 * @param {Route[]} routes
 * @param {string} base
 * @returns {string[]}
 */
function pathsOf(routes, base) {
  return routes.flatMap(({ path = "", children = [] }) => {
    const isWhole = path.startsWith(base) && path.startsWith("/");
    const whole = join(isWhole ? "/" : base, path.replace(/\/?(\*|:\w+\?)$/, ""));
    // A route with children is a page only through its index route.
    return whole.includes(":") ? [] : children.length ? pathsOf(children, whole) : [whole];
  });
}

/**
 * @param {string} base
 * @param {string} path
 */
const join = (base, path) => `/${`${base}/${path}`.split("/").filter(Boolean).join("/")}`;

/** The addresses of the page's links to other pages of the app. */
export function links() {
  return [...document.links]
    .filter((link) => link.origin === location.origin && !link.hasAttribute("download"))
    .filter((link) => !/\.\w+$/.test(link.pathname))
    .map((link) => link.pathname + (link.hash.startsWith("#/") ? link.hash : link.search));
}

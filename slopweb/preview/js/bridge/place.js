// Reports the route and the scroll positions, and takes a new build to where the old one was.
import { isBlank } from "./screen.js";
import { listen, tell } from "./workspace.js";

const PATIENCE = 1000;
const SLOWEST_DRAW = 30_000;
const ROUTER_STATE = "slopweb:router";

export function keepPlace() {
  const scrolled = new Map();

  restoreRouterState();
  function tellRoute() {
    tell({ type: "route", path: currentPath() });
    keepRouterState();
  }
  for (const method of ["pushState", "replaceState"]) {
    const original = history[method];
    history[method] = function (...args) {
      original.apply(this, args);
      tellRoute();
    };
  }
  addEventListener("popstate", tellRoute);
  tellRoute();

  function onScroll({ target }) {
    const element = target === document ? document.scrollingElement : target;
    scrolled.set(element, [pathTo(element), element.scrollLeft, element.scrollTop]);
    for (const old of scrolled.keys()) if (!old.isConnected) scrolled.delete(old);
    tell({ type: "scroll", positions: [...scrolled.values()].slice(-20) });
  }
  addEventListener("scroll", onScroll, { capture: true, passive: true });

  listen("arrive", async ({ positions, isFirst }) => {
    // Timers, as a frame that is not shown yet may get no animation frames.
    const until = performance.now() + PATIENCE;
    while ((isBlank() || !scrollTo(positions)) && performance.now() < until) await pause(5);
    if (!isFirst) await Promise.race([pause(40), new Promise(requestAnimationFrame)]);
    scrollTo(positions);
    const isEmpty = isBlank();
    tell({ type: "ready", isBlank: isEmpty });
    if (!isEmpty || !positions.length) return;
    while (isBlank() && performance.now() < until + SLOWEST_DRAW) await pause(50);
    if (!isBlank() && !scrolled.size) scrollTo(positions);
  });
  addEventListener("DOMContentLoaded", () => tell({ type: "loaded" }));
}

const currentPath = () => location.pathname + location.search + location.hash;

// A page may depend on the state that its link gave it. A reload keeps that, and a new frame does not.
function keepRouterState() {
  try {
    sessionStorage.setItem(ROUTER_STATE, JSON.stringify([currentPath(), history.state]));
  } catch {} // It is not JSON, or the frame has no storage.
}

function restoreRouterState() {
  try {
    const [path, state] = JSON.parse(sessionStorage.getItem(ROUTER_STATE)) ?? [];
    if (path === currentPath()) history.replaceState(history.state ?? state, "");
  } catch {}
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function pathTo(element) {
  const parent = element.parentElement;
  return parent ? [...pathTo(parent), [...parent.children].indexOf(element)] : [];
}

/** Whether every position could be reached. The page may still be growing. */
function scrollTo(positions) {
  const reached = positions.map(([path, left, top]) => {
    const element = path.reduce((at, index) => at?.children[index], document.documentElement);
    element?.scrollTo({ left, top, behavior: "instant" });
    return element && Math.abs(element.scrollTop - top) < 2;
  });
  return reached.every(Boolean);
}

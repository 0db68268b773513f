// Runs in each page that the browser opens, before the app. It tells the check what the page does.
import { isBlank } from "../../../preview/js/bridge/screen.js";
import { watchErrors } from "./errors.js";
import { animationsEnded, tooWide } from "./layout.js";
import { innermostPlace } from "./react.js";
import { declaredRoutes, links } from "./routes.js";
import { watchActivity } from "./settling.js";

const errors = watchErrors();
const probe = {
  takeErrors: () => errors.splice(0),
  settled: watchActivity(errors),
  tooWide,
  animationsEnded,
  look: () => ({
    isBlank: isBlank(),
    innermost: innermostPlace(),
    // biome-ignore lint/performance/useDomNodeTextContent: Hidden text must not count.
    text: document.body.innerText.slice(0, 2000),
    routes: declaredRoutes(),
    links: links(),
  }),
};

/** @typedef {typeof probe} Probe */

Object.defineProperty(window, "__slopwebProbe", { value: probe });

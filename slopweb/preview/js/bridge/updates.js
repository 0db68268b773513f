// Takes up a new build in place, when the workspace says that there is one and that is safe.
import { watchAssets } from "../runtime/assets.js";
import { runtime } from "../runtime/index.js";
import { modulesOf, Program } from "../runtime/modules.js";
import { replace } from "../runtime/replacing.js";
import { isBlank } from "./screen.js";
import { addMap } from "./sources.js";
import { listen, tell } from "./workspace.js";

const UPDATE = "/_slopweb/update";
const PATIENCE_MS = 20_000;
const STYLES = "/_slopweb/app.css";

/** The app may replace the global one. */
const request = fetch.bind(window);
let count = 0;

/** @param {{ forget: () => void, report: (kind: string, thrown: unknown) => void }} problems */
export function offerUpdates(problems) {
  const hasStaleAsset = watchAssets();
  let queue = Promise.resolve();

  /** Resolves to whether the page can stay. */
  async function update() {
    if (!runtime.hasStarted) return false;
    const { about: old, modules } = Program.current;
    const body = JSON.stringify({
      modules: [...modules.values()].map(({ hash }) => hash),
      styles: old.styles,
    });
    const response = await request(UPDATE, { method: "POST", body });
    const { about, gone, script, map, css } = await response.json();
    const wasConnected = !document.querySelector("meta[name=slopweb-not-connected]");
    const isConnected = !response.headers.has("Slopweb-Not-Connected");
    const needsNewPage = about.page !== old.page || isConnected !== wasConnected;
    if (needsNewPage || hasStaleAsset(old.assets, about.assets) || isBlank()) return false;

    const url = `/_slopweb/update-${++count}.js`;
    addMap(url, map);
    // biome-ignore lint/security/noGlobalEval: It is the app's own code, on the app's own origin.
    const added = modulesOf(globalThis.eval(`${script}\n//# sourceURL=${location.origin}${url}`));
    const dropped = new Set(gone);
    const kept = [...modules].filter(([, { hash }]) => !dropped.has(hash));
    const undoStyles = css === null ? undefined : replaceStyles(css);
    problems.forget();
    tell({ type: "updating" });
    try {
      const isReplaced = await replace(about, new Map([...kept, ...added]));
      if (!isReplaced) undoStyles?.();
      return isReplaced;
    } catch (error) {
      undoStyles?.();
      if (isBlank()) return false;
      problems.report("kept", error);
      return true;
    }
  }

  /** A module may wait for something that never comes. This page then takes no more updates. */
  function inTime() {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        runtime.hasStarted = false;
        resolve(false);
      }, PATIENCE_MS);
      update()
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  listen("update", (/** @type {{ revision: number }} */ { revision }) => {
    tell({ type: "received", revision });
    queue = queue
      .then(inTime)
      .catch(() => false)
      .then((stays) =>
        tell({ type: stays ? "updated" : "outdated", revision, isBlank: !stays && isBlank() }),
      );
  });
}

/**
 * Returns a function that puts the earlier styles back.
 * @param {string} css
 */
function replaceStyles(css) {
  const old = document.querySelector(`link[href="${STYLES}"], style[data-href="${STYLES}"]`);
  const style = Object.assign(document.createElement("style"), { textContent: css });
  style.dataset.href = STYLES;
  old?.replaceWith(style);
  return () => old && style.replaceWith(old);
}

// A page that waits in an unseen frame with an app's packages loaded, and then becomes the app's
// next build. `document.open` starts a page afresh but keeps its modules, which is the saving.
import { meetReact } from "./runtime/hook.js";

// These may be run ahead, as they do nothing to the page until they are used. Others are only parsed.
const INERT = /^(react|react-dom|react-router(-dom)?|radix-ui|@radix-ui|lucide-react)(\+|\.js)/;

export function sparePage(imported, prebundled) {
  const all = [...prebundled.values()].map(({ url }) => url);
  const inert = all.filter((url) => INERT.test(url.split("/").at(-1)));
  const urls = imported.map(({ url }) => url);
  return (
    `<!doctype html><script>(${meetReact})();(${wait})(${JSON.stringify(inert)})</script>` +
    urls.map((url) => `<link rel="modulepreload" href="${url}">`).join("")
  );
}

function wait(inert) {
  for (const url of inert) import(url).catch(() => {});
  addEventListener("message", async ({ source, data }) => {
    if (source !== parent || data?.type !== "start") return;
    history.replaceState(null, "", location.origin + data.path);
    const response = await fetch("", { headers: { Accept: "text/html" } }).catch(() => null);
    if (!response?.ok || !response.headers.get("Content-Type").startsWith("text/html")) {
      return location.reload();
    }
    const html = await response.text();
    document.open();
    document.write(html);
    document.close();
  });
  parent.postMessage({ type: "waiting" }, "*");
}

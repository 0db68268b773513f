// Runs in the preview. It tells the workspace the app's route and uncaught errors, and keeps the
// app from getting in the user's way.
(() => {
  if (window.parent === window) return;
  // Any target will do: the preview's headers let no page but the workspace frame it.
  const tell = (message) => window.parent.postMessage(message, "*");

  const tellRoute = () =>
    tell({ type: "route", path: location.pathname + location.search + location.hash });
  for (const method of ["pushState", "replaceState"]) {
    const original = history[method];
    history[method] = function (...args) {
      original.apply(this, args);
      tellRoute();
    };
  }
  addEventListener("popstate", tellRoute);
  tellRoute();

  // An app that focuses a field as it loads would take the keyboard from someone typing a prompt.
  const focus = HTMLElement.prototype.focus;
  HTMLElement.prototype.focus = function (...args) {
    if (document.hasFocus()) focus.apply(this, args);
  };

  // The frame may show nothing but the app.
  addEventListener("click", ({ target }) => {
    const link = target.closest?.("a[href]");
    if (link?.protocol?.startsWith("http") && link.origin !== location.origin)
      link.target = "_blank";
  });

  const tellError = (error) => tell({ type: "error", message: String(error) });
  addEventListener("error", (event) => tellError(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => tellError(event.reason));
})();

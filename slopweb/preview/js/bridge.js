// Runs in the preview. It tells the workspace around it the app's route and uncaught errors.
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

  const tellError = (error) => tell({ type: "error", message: String(error) });
  addEventListener("error", (event) => tellError(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => tellError(event.reason));
})();

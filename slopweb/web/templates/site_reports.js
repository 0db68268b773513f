// Tells a published app's server of changes of page, and of errors. It stores nothing.
(() => {
  const MOST_ERRORS = 10;
  const NOT_THE_APPS = /^(Script error|ResizeObserver loop)|-extension:\/\//;

  /** @type {(what: string, report: object) => void} */
  const send = (what, report) => {
    const options = { method: "POST", body: JSON.stringify(report), keepalive: true };
    fetch(`${location.origin}/_site/${what}`, options).catch(() => {});
  };

  // A hash router's path counts. Any other fragment can hold a token.
  const page = () =>
    (location.pathname + (/^#\/[^?&=]+/.exec(location.hash)?.[0] ?? "")).slice(0, 200);

  // The server has counted the page that it sent.
  let counted = page();
  const count = () => {
    if (counted !== page()) send("visits", { path: page() });
    counted = page();
  };
  for (const name of /** @type {const} */ (["pushState", "replaceState"])) {
    const change = history[name].bind(history);
    history[name] = (...given) => {
      change(...given);
      count();
    };
  }
  addEventListener("popstate", count);

  const reported = new Set();
  /** @type {(thrown: unknown, place?: string) => void} */
  const report = (thrown, place = "") => {
    const isError = thrown instanceof Error;
    const told = isError ? thrown : (Object(thrown).message ?? thrown);
    const message = String(told).slice(0, 300).toWellFormed();
    const stack = `${(isError && thrown.stack?.replace(thrown.message, "")) || place}`;
    if (reported.has(message) || reported.size >= MOST_ERRORS) return;
    if (NOT_THE_APPS.test(`${message} ${stack}`)) return;
    reported.add(message);
    send("errors", { path: page(), message, stack: stack.slice(0, 4000).toWellFormed() });
  };
  addEventListener("error", ({ error, message, filename, lineno, colno }) =>
    report(error ?? message, `${filename}:${lineno}:${colno}`),
  );
  addEventListener("unhandledrejection", ({ reason }) => report(reason));

  // What an error boundary catches, React only logs.
  const log = console.error;
  console.error = (...logged) => {
    log(...logged);
    for (const one of logged) if (one instanceof Error) report(one);
  };
})();

// The app, in a sandboxed frame on its own origin. What it sends is untrusted text.
import { AppWindow, ExternalLink, LoaderCircle, RotateCw, TriangleAlert, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";

const SANDBOX = [
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads",
  "allow-popups allow-popups-to-escape-sandbox",
].join(" ");

export function Preview({ origin, revision, running, children }) {
  const frame = useRef(null);
  const [path, setPath] = useState("/");
  const [reloads, setReloads] = useState(0);
  const [error, setError] = useState(null);
  const load = `${revision}.${reloads}`;

  function go(event) {
    event.preventDefault();
    setPath(`/${event.target.elements.path.value.trim().replace(/^\//, "")}`);
    setReloads(reloads + 1);
  }

  useEffect(() => {
    function onMessage({ origin: sender, source, data }) {
      if (sender !== origin || source !== frame.current?.contentWindow) return;
      if (data?.type === "route" && String(data.path).startsWith("/")) setPath(String(data.path));
      if (data?.type === "error") setError({ load, message: String(data.message).slice(0, 500) });
    }
    addEventListener("message", onMessage);
    return () => removeEventListener("message", onMessage);
  }, [origin, load]);

  return (
    <section className="preview" aria-label="Preview">
      <header className="bar">
        <button
          type="button"
          className="button icon"
          aria-label="Reload the app"
          onClick={() => setReloads(reloads + 1)}
        >
          <RotateCw size={15} aria-hidden />
        </button>
        <form onSubmit={go}>
          <input
            key={path}
            name="path"
            defaultValue={path}
            aria-label="Path in the app"
            autoComplete="off"
            spellCheck={false}
          />
        </form>
        <a
          className="button icon"
          href={origin + path}
          target="_blank"
          rel="noopener noreferrer"
          aria-label="Open the app in a new tab"
        >
          <ExternalLink size={15} aria-hidden />
        </a>
      </header>
      <Frame key={load} ref={frame} url={origin + path} />
      {revision === 0 && (
        <p className="unbuilt">
          {running ? (
            <LoaderCircle size={20} className="spinner" aria-hidden />
          ) : (
            <AppWindow size={20} aria-hidden />
          )}
          {running ? "Your app will appear here as it is built." : "Nothing has been built yet."}
        </p>
      )}
      <div className="overlay">
        {children}
        {error?.load === load && (
          <div className="problem" role="alert">
            <TriangleAlert size={16} aria-hidden />
            <div>
              <p>The app ran into an error.</p>
              <pre>{error.message}</pre>
            </div>
            <button
              type="button"
              className="button icon"
              aria-label="Dismiss"
              onClick={() => setError(null)}
            >
              <X size={16} aria-hidden />
            </button>
          </div>
        )}
      </div>
    </section>
  );
}

/** Opens on the route that the app was on, and leaves later navigation to the app. */
function Frame({ url, ref }) {
  const [src] = useState(url);
  return (
    <iframe
      ref={ref}
      data-testid="preview-frame"
      title="Your app"
      src={src}
      sandbox={SANDBOX}
      allow="clipboard-write; fullscreen"
    />
  );
}

// The running app, with its bar, its console and whatever is wrong with it.
import { AppWindow, LoaderCircle } from "lucide-react";
import { useState } from "react";
import { request } from "./api.js";
import { Frame, placeOf, text, useFrames } from "./frames.jsx";
import { Console, RuntimeProblem } from "./problems.jsx";
import { PreviewBar } from "./PreviewBar.jsx";
import { useErrorsForModel } from "./previewErrors.js";
import { emit } from "./signals.js";

/** `children` are a banner, and what goes over the app. An old version is only to look at. */
export function Preview({
  project,
  origin,
  revision,
  running,
  lookOnly,
  forGuest,
  onFix,
  onPicked,
  children,
}) {
  const { frames, shown, load, update, reveal } = useFrames(origin, revision, {
    running,
    lookOnly,
  });
  useErrorsForModel(`${origin} ${shown.revision}`, lookOnly ? { problems: [] } : shown);
  const [width, setWidth] = useState("Desktop");
  const [showsConsole, setShowsConsole] = useState(false);
  const [picking, setPicking] = useState(false);
  const [banner, overlay] = children;
  const canPick = !lookOnly && shown.revision > 0;
  const clear = (field) => update(shown.id, (frame) => ({ ...frame, [field]: [] }));

  async function picked(element) {
    setPicking(false);
    if (!element.tag) return document.querySelector("[data-testid=pick-button]").focus();
    const { file, line } = placeOf(element);
    const query = new URLSearchParams({ path: file });
    const built = await request(`/api/projects/${project}/previewed?${query}`);
    // If a newer build is on its way, nothing says which text the line is of.
    const isKnown = built.hash && built.revision === shown.revision;
    emit("picked", {
      tag: text(element.tag, 40),
      text: text(element.text, 80),
      file,
      ...(isKnown ? { line, blob: built.hash } : { line: 0 }),
    });
    onPicked();
  }

  return (
    <section className="preview" aria-label="Preview">
      <PreviewBar
        frame={shown}
        onLoad={load}
        width={[width, setWidth]}
        console={!forGuest && [showsConsole, setShowsConsole]}
        picking={canPick && [picking, setPicking]}
      />
      {banner}
      <div className="viewport">
        <div className="device" data-width={width}>
          {frames.map((frame) => (
            <Frame
              key={frame.id}
              {...{ frame, update, reveal, load }}
              isShown={frame === shown}
              picking={picking && canPick && frame === shown}
              onPicked={picked}
            />
          ))}
        </div>
        {(shown.revision === 0 || shown.covered) && <Unbuilt running={running || revision > 0} />}
        <div className="overlay">
          {picking && canPick && (
            <p className="hint" role="status">
              Click what you want to talk about, or use the arrow keys and Enter. Esc cancels.
            </p>
          )}
          {overlay}
          {shown.problems.length > 0 && !forGuest && (
            <RuntimeProblem
              frame={shown}
              onFix={!lookOnly && !running && onFix}
              onDismiss={() => clear("problems")}
            />
          )}
        </div>
      </div>
      {showsConsole && (
        <Console
          lines={shown.lines}
          onClear={() => clear("lines")}
          onForget={() => emit("forget")}
        />
      )}
    </section>
  );
}

function Unbuilt({ running }) {
  return (
    <p className="unbuilt">
      {running ? (
        <LoaderCircle size={20} className="spinner" aria-hidden />
      ) : (
        <AppWindow size={20} aria-hidden />
      )}
      {running ? "Your app will appear here as it is built." : "Nothing has been built yet."}
    </p>
  );
}

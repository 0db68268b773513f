// The running app, with its bar, its console and whatever is wrong with it.
import { AppWindow, LoaderCircle } from "lucide-react";
import { useState } from "react";
import { Frame, useFrames } from "./frames.jsx";
import { Panels } from "./picking/Panels.jsx";
import { pickOf, pointerOf } from "./picking/pick.js";
import { Console, RuntimeProblem } from "./problems.jsx";
import { PreviewBar } from "./PreviewBar.jsx";
import { useErrorsForModel } from "./previewErrors.js";
import { emit } from "./signals.js";

const STUCK = [
  { kind: "stuck", message: "The page stops responding, as in an endless loop.", places: [] },
];

/** `children` are a banner, and what goes over the app. An old version is only to look at. */
export function Preview({
  api,
  origin,
  revision,
  running,
  lookOnly,
  forGuest,
  isOld,
  isCovered,
  onFix,
  onPicked,
  onShow,
  onDetails,
  children,
}) {
  const { frames, shown, isStuck, isAway, load, update, reveal } = useFrames(origin, revision, {
    running,
    lookOnly,
  });
  const troubled = isStuck ? { ...shown, problems: STUCK } : shown;
  useErrorsForModel(`${origin} ${shown.revision}`, lookOnly ? { problems: [] } : troubled);
  const [width, setWidth] = useState("Desktop");
  const [showsConsole, setShowsConsole] = useState(false);
  const [picking, setPicking] = useState(false);
  const [banner, overlay] = children;
  const [panel, setPanel] = useState(null);
  const canPick = Boolean(api) && !isOld && shown.revision > 0;
  const clear = (field) => update(shown.id, (frame) => ({ ...frame, [field]: [] }));

  function picked(element) {
    setPicking(false);
    if (!element.tag) return document.querySelector("[data-testid=pick-button]").focus();
    const pick = pickOf(element);
    setPanel({ kind: "element", pick });
    if (!lookOnly) emit("picked", pointerOf(pick));
  }

  return (
    <section className="preview" aria-label="Preview">
      <PreviewBar
        frame={shown}
        onLoad={load}
        width={[width, setWidth]}
        console={!forGuest && [showsConsole, setShowsConsole]}
        mayPick={Boolean(api)}
        picking={canPick && [picking, (on) => (setPanel(null), setPicking(on))]}
        theme={
          !lookOnly &&
          canPick && [panel?.kind === "theme", (on) => setPanel(on ? { kind: "theme" } : null)]
        }
      />
      {banner}
      <div className="viewport">
        <div className="device" data-width={width}>
          {frames.filter(({ rests }) => !rests).map((frame) => (
            <Frame
              key={frame.id}
              {...{ frame, update, reveal, load }}
              isShown={frame === shown}
              isReplaced={frames.slice(1).some(({ spare }) => !spare)}
              picking={picking && canPick && frame === shown}
              onPicked={picked}
            />
          ))}
        </div>
        {(shown.revision === 0 || shown.covered) && (
          <Unbuilt running={running || revision > 0} isStuck={isStuck} />
        )}
        <Panels
          {...{ api, panel, setPanel, running, isCovered, onShow, onDetails }}
          onAsk={onPicked}
          build={`${shown.id} ${shown.revision}`}
          mayEdit={!lookOnly}
          isOff={!canPick}
        />
        <div className="overlay">
          {picking && canPick && (
            <p className="hint" role="status">
              Click an element, or use the arrow keys and Enter. Esc cancels.
            </p>
          )}
          {isAway && (
            <p className="hint" role="status">
              The stuck page lives on, so the app runs without what it had stored in this browser.
              Close its tabs to get that back.
            </p>
          )}
          {overlay}
          {troubled.problems.length > 0 && (isStuck || !forGuest) && (
            <RuntimeProblem
              frame={troubled}
              onFix={!lookOnly && !running && onFix}
              onDismiss={!isStuck && (() => clear("problems"))}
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

function Unbuilt({ running, isStuck }) {
  if (isStuck) return <p className="unbuilt" />;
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

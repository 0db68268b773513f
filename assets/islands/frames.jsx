// The app, in a sandboxed frame on its own origin. What it sends is untrusted, and read as text.
// The app takes up a new build in place, if it can: see slopweb/preview/js/bridge/updates.js.
// If not, the build loads in a second frame, unseen, and takes the first one's place once it has drawn.
// That frame is usually there already, as a spare: see slopweb/preview/js/spare.js.
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { usePulse } from "./pulse.js";
import { emit, useSignal } from "./signals.js";

const SANDBOX = [
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads",
  "allow-popups allow-popups-to-escape-sandbox",
].join(" ");
const WITHOUT_BRIDGE = 1500;
const AT_THE_LATEST = 10_000;
const SPARE = "/?spare-frame";
const SPARE_AFTER = 600;
const PROCESS_ENDS_AFTER = 300;
const SILENT_FOR = 3500;
const MOST_LINES = 300;

export const text = (value, longest) =>
  String(value ?? "")
    .slice(0, longest)
    .toWellFormed();
export const placeOf = (place) => ({
  file: text(place?.file, 200),
  line: Number.isSafeInteger(place?.line) ? place.line : 0,
});
const list = (value) => (Array.isArray(value) ? value.slice(0, 50) : []);

function heard(frame, message) {
  switch (message.type) {
    case "route":
      if (text(message.path, 1) !== "/") return frame;
      return { ...frame, path: text(message.path, 2000), isSilent: false };
    case "console": {
      const lines = list(message.lines).map((line) => ({
        level: text(line?.level, 5),
        text: text(line?.text, 2000),
      }));
      return { ...frame, lines: [...frame.lines, ...lines].slice(-MOST_LINES) };
    }
    case "problem": {
      const places = list(message.places).slice(0, 6).map(placeOf);
      const problem = { kind: text(message.kind, 9), message: text(message.message, 1000), places };
      return { ...frame, problems: [...frame.problems, problem].slice(0, 5) };
    }
    case "waiting":
      return frame.spare ? { ...frame, spare: "waiting" } : frame;
    case "received":
      return frame.wanted === message.revision ? { ...frame, received: frame.wanted } : frame;
    case "updating":
      return { ...frame, problems: [] };
    case "updated":
      return frame.wanted === message.revision ? { ...frame, revision: frame.wanted } : frame;
    case "loaded":
      return { ...frame, isLoaded: true };
    case "filled":
      return { ...frame, problems: frame.problems.filter(({ kind }) => kind !== "blank") };
    default:
      return frame;
  }
}

export function useFrames(usualOrigin, revision, { running, lookOnly }) {
  const [detour, setDetour] = useState({});
  const origin = detour.from === usualOrigin ? detour.to : usualOrigin;
  const count = useRef(0);
  const fresh = (path, positions) => {
    const blank = { lines: [], problems: [] };
    return { id: count.current++, origin, revision, path, place: { positions }, ...blank };
  };
  const spare = () => ({ ...fresh("/", []), spare: "loading" });
  const [frames, setFrames] = useState(() => [running && !revision ? spare() : fresh("/", [])]);
  const [shown] = frames;
  const latest = frames.findLast((frame) => !frame.spare) ?? shown;
  const isStuck = frames.some((frame) => frame.isStuck);

  function load(path, mayBeDropped = false) {
    const place = path ? fresh(path, []) : fresh(latest.path, latest.place.positions);
    const next = { ...place, mayBeDropped };
    // All frames of an origin share a process, which the browser ends only once they are all gone.
    if (isStuck) return setFrames([{ ...next, covered: true, rests: true, isSilent: true }]);
    setFrames((frames) => {
      const { id } = frames.find((one) => one.spare === "waiting" && one.origin === origin) ?? next;
      // Before the first build there is nothing worth keeping on screen, only a notice.
      return frames[0].revision ? [frames[0], { ...next, id }] : [{ ...next, id, covered: true }];
    });
  }
  useEffect(() => {
    const isDue = shown.spare && !running;
    if (latest.origin !== origin || isDue) load();
    else if ((latest.wanted ?? latest.revision) === revision) return;
    else if (latest !== shown || !shown.isLoaded || !shown.revision || isStuck) load();
    else update(shown.id, (frame) => ({ ...frame, wanted: revision }));
  }, [origin, revision, running]);

  // The build that mends a loop may have come before the loop was noticed.
  useEffect(() => {
    if (isStuck && latest.wanted !== latest.received) load();
  }, [isStuck]);

  useEffect(() => {
    const wake = () => update(shown.id, (frame) => ({ ...frame, rests: false }));
    const timer = shown.rests && setTimeout(wake, PROCESS_ENDS_AFTER);
    return () => clearTimeout(timer);
  }, [shown.id]);

  // If the old process has lived on, say for another tab, only another origin gets a new one.
  useEffect(() => {
    const again = `$1-again${Date.now() % 1e6}`;
    const to = usualOrigin.replace(/^(\w+:\/\/\w+)(?=\.)/, again);
    const timer = shown.isSilent && setTimeout(setDetour, SILENT_FOR, { from: usualOrigin, to });
    return () => clearTimeout(timer);
  }, [shown.id, shown.isSilent]);

  const lacksSpare = frames.length === 1 && !shown.spare && !shown.covered && !lookOnly;
  useEffect(() => {
    const add = () => setFrames((frames) => (frames.length === 1 ? [...frames, spare()] : frames));
    const timer = lacksSpare && setTimeout(add, SPARE_AFTER);
    return () => clearTimeout(timer);
  }, [lacksSpare, shown.id]);

  const update = (id, change) =>
    setFrames((frames) => frames.map((frame) => (frame.id === id ? change(frame) : frame)));
  const reveal = (id, isBlank) =>
    setFrames((frames) => {
      const [old, next] = [frames[0], frames.at(-1)];
      if (next.id !== id || next.isStuck) return frames;
      const hasCrashed = isBlank && next.problems.some(({ kind }) => kind !== "blank");
      if (old === next || !hasCrashed || !next.mayBeDropped) return [{ ...next, covered: false }];
      const problems = next.problems.map((problem) => ({ ...problem, kind: "kept" }));
      const lines = [...old.lines, ...next.lines].slice(-MOST_LINES);
      return [{ ...old, revision: next.revision, problems, lines }];
    });
  return { frames, shown, isStuck, isAway: origin !== usualOrigin, load, update, reveal };
}

export function Frame({ frame, isShown, isReplaced, picking, update, reveal, load, onPicked }) {
  const element = useRef(null);
  const [src] = useState(frame.origin + (frame.spare ? SPARE : frame.path));
  const tell = (message) => element.current?.contentWindow.postMessage(message, frame.origin);

  useSignal("to-app", (message) => isShown && tell(message));

  const isForgetting = useRef(false);
  useSignal("forget", () => {
    isForgetting.current = isShown;
    if (isShown) tell({ type: "forget" });
  });

  const pulse = usePulse(tell, (isStuck) => update(frame.id, (frame) => ({ ...frame, isStuck })));
  useLayoutEffect(() => {
    if (frame.wanted) tell({ type: "update", revision: frame.wanted });
  }, [frame.wanted]);

  const onMessage = useEffectEvent(({ origin, source, data }) => {
    if (origin !== frame.origin || source !== element.current?.contentWindow || !data) return;
    pulse.heard(data.type);
    if (data.type === "loaded" && (!isShown || frame.covered)) {
      tell({ type: "arrive", ...frame.place, isFirst: frame.covered });
    }
    if (data.type === "loaded" && frame.wanted) tell({ type: "update", revision: frame.wanted });
    if (data.type === "loaded" && picking) tell({ type: "pick", on: true });
    if (data.type === "pong") return;
    if (data.type === "scroll") frame.place.positions = list(data.positions);
    else if (data.type === "outdated") frame.wanted === data.revision && !isReplaced && load(undefined, !data.isBlank);
    else if (data.type === "ready") reveal(frame.id, data.isBlank);
    else if (data.type === "forgotten") isForgetting.current && load();
    else if (data.type === "picked") picking && onPicked(data);
    else if (data.type === "selected" || data.type === "shown") isShown && emit(data.type, data);
    else update(frame.id, (frame) => heard(frame, data));
  });
  useEffect(() => {
    const listener = (event) => onMessage(event);
    addEventListener("message", listener);
    return () => removeEventListener("message", listener);
  }, []);

  useLayoutEffect(() => {
    if (frame.spare) return;
    if (src.endsWith(SPARE)) tell({ type: "start", path: frame.path });
    const timer = setTimeout(() => reveal(frame.id), AT_THE_LATEST);
    return () => clearTimeout(timer);
  }, [frame.spare]);

  useEffect(() => {
    if (!picking) return;
    tell({ type: "pick", on: true });
    element.current.focus();
    return () => tell({ type: "pick", on: false });
  }, [picking]);

  const revealIfWithoutBridge = useEffectEvent(() => frame.isLoaded || reveal(frame.id));

  return (
    <iframe
      ref={element}
      data-testid={isShown ? "preview-frame" : undefined}
      data-revision={frame.revision}
      inert={!isShown}
      title="Your app"
      src={src}
      sandbox={SANDBOX}
      allow="clipboard-write; fullscreen"
      onLoad={() => {
        if (!pulse.loaded()) update(frame.id, (frame) => ({ ...frame, isLoaded: false }));
        if (!frame.spare) setTimeout(revealIfWithoutBridge, WITHOUT_BRIDGE);
      }}
    />
  );
}

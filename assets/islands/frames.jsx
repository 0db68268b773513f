// The app, in a sandboxed frame on its own origin. What it sends is untrusted, and read as text.
// A new build loads in a second frame, unseen, and takes the first one's place once it has drawn.
// That frame is usually there already, as a spare: see slopweb/preview/js/spare.js.
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useSignal } from "./signals.js";

const SANDBOX = [
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads",
  "allow-popups allow-popups-to-escape-sandbox",
].join(" ");
const WITHOUT_BRIDGE = 1500;
const AT_THE_LATEST = 10_000;
const SPARE = "/?spare-frame";
const SPARE_AFTER = 600;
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
      return text(message.path, 1) === "/" ? { ...frame, path: text(message.path, 2000) } : frame;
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
    case "filled":
      return { ...frame, problems: frame.problems.filter(({ kind }) => kind !== "blank") };
    default:
      return frame;
  }
}

export function useFrames(origin, revision, { running, lookOnly }) {
  const count = useRef(0);
  const fresh = (path, positions) => {
    const blank = { lines: [], problems: [] };
    return { id: count.current++, origin, revision, path, place: { positions }, ...blank };
  };
  const spare = () => ({ ...fresh("/", []), spare: "loading" });
  const [frames, setFrames] = useState(() => [running && !revision ? spare() : fresh("/", [])]);
  const [shown] = frames;
  const latest = frames.findLast((frame) => !frame.spare) ?? shown;

  function load(path) {
    const next = path ? fresh(path, []) : fresh(latest.path, latest.place.positions);
    setFrames((frames) => {
      const { id } = frames.find((one) => one.spare === "waiting" && one.origin === origin) ?? next;
      // Before the first build there is nothing worth keeping on screen, only a notice.
      return frames[0].revision ? [frames[0], { ...next, id }] : [{ ...next, id, covered: true }];
    });
  }
  useEffect(() => {
    const isDue = shown.spare && !running;
    if (latest.origin !== origin || latest.revision !== revision || isDue) load();
  }, [origin, revision, running]);

  const lacksSpare = frames.length === 1 && !shown.spare && !shown.covered && !lookOnly;
  useEffect(() => {
    const add = () => setFrames((frames) => (frames.length === 1 ? [...frames, spare()] : frames));
    const timer = lacksSpare && setTimeout(add, SPARE_AFTER);
    return () => clearTimeout(timer);
  }, [lacksSpare, shown.id]);

  const update = (id, change) =>
    setFrames((frames) => frames.map((frame) => (frame.id === id ? change(frame) : frame)));
  const reveal = (id) =>
    setFrames((frames) =>
      frames.at(-1).id === id ? [{ ...frames.at(-1), covered: false }] : frames,
    );
  return { frames, shown, load, update, reveal };
}

export function Frame({ frame, isShown, picking, update, reveal, load, onPicked }) {
  const element = useRef(null);
  const [src] = useState(frame.origin + (frame.spare ? SPARE : frame.path));
  const tell = (message) => element.current?.contentWindow.postMessage(message, frame.origin);

  const isForgetting = useRef(false);
  useSignal("forget", () => {
    isForgetting.current = isShown;
    if (isShown) tell({ type: "forget" });
  });

  const onMessage = useEffectEvent(({ origin, source, data }) => {
    if (origin !== frame.origin || source !== element.current?.contentWindow || !data) return;
    if (data.type === "scroll") frame.place.positions = list(data.positions);
    else if (data.type === "loaded")
      (isShown && !frame.covered) || tell({ type: "arrive", ...frame.place });
    else if (data.type === "ready") reveal(frame.id);
    else if (data.type === "forgotten") isForgetting.current && load();
    else if (data.type === "picked") picking && onPicked(data);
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

  return (
    <iframe
      ref={element}
      data-testid={isShown ? "preview-frame" : undefined}
      inert={!isShown}
      title="Your app"
      src={src}
      sandbox={SANDBOX}
      allow="clipboard-write; fullscreen"
      onLoad={() => frame.spare || setTimeout(() => reveal(frame.id), WITHOUT_BRIDGE)}
    />
  );
}

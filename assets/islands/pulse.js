// Notices that an app's frame has stopped answering, as in an endless loop.
import { useEffect, useEffectEvent, useState } from "react";

const EVERY_MS = 1000;
/** Pings are counted, not seconds, so that a computer's sleep is not taken for a loop. */
const MOST_MISSED = 4;

/**
 * @param {(message: object) => void} tell
 * @param {(isStuck: boolean) => void} onChange
 */
export function usePulse(tell, onChange) {
  const [frame] = useState({ missed: 0, answers: false, hasBridge: false });
  const ping = useEffectEvent(() => {
    if (document.hidden) return;
    tell({ type: "ping" });
    if (frame.answers && ++frame.missed === MOST_MISSED) onChange(true);
  });
  useEffect(() => {
    const timer = setInterval(() => ping(), EVERY_MS);
    return () => clearInterval(timer);
  }, []);

  function reset() {
    if (frame.missed >= MOST_MISSED) onChange(false);
    frame.missed = 0;
  }
  return {
    /** @param {string} type */
    heard(type) {
      reset();
      frame.answers = type !== "paused" && type !== "waiting";
      frame.hasBridge ||= type === "loaded";
    },
    /** Returns whether the page has the bridge. A picture or a notice never answers. */
    loaded() {
      reset();
      frame.answers = frame.hasBridge;
      frame.hasBridge = false;
      return frame.answers;
    },
  };
}

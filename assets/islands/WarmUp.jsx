// Loads the starter's packages on the next project's origin, while its first prompt is typed.
// The browser then has a process for that origin, with the scripts compiled.
import { useEffect, useState } from "react";

/** It must last until the workspace has a frame of its own in that process. */
const OUTLASTS_PAGE_MS = 3000;

/** @param {{ origin: string }} props */
export function WarmUp({ origin }) {
  const [hasTyped, setHasTyped] = useState(false);
  useEffect(() => {
    /** @param {Event} event */
    const onInput = ({ target }) => target instanceof HTMLTextAreaElement && setHasTyped(true);
    addEventListener("input", onInput);
    return () => removeEventListener("input", onInput);
  }, []);

  useEffect(() => {
    if (!hasTyped || !origin) return;
    const frame = document.createElement("iframe");
    frame.setAttribute("sandbox", "allow-scripts allow-same-origin");
    frame.setAttribute("src", `${origin}/?spare-frame`);
    const holder = Object.assign(document.createElement("div"), { hidden: true });
    holder.attachShadow({ mode: "closed" }).append(frame);
    document.body.append(holder);
    return () => void setTimeout(() => holder.remove(), OUTLASTS_PAGE_MS);
  }, [hasTyped, origin]);
  return null;
}

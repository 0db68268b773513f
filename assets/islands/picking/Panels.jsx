// What opens over the app: a picked element, the theme, or what a thought has made.
import { useEffect } from "react";
import { useSignal } from "../signals.js";
import { ElementPanel } from "./ElementPanel.jsx";
import { Made } from "./Made.jsx";
import { ThemePanel } from "./ThemePanel.jsx";

/**
 * @typedef {{ kind: "element", pick: import("./pick.js").Pick } | { kind: "theme" } | { kind: "made", turn: string, row: string } | null} Panel
 * @typedef {object} Shared
 * @property {string} api The address under which this reader asks about the project.
 * @property {string} build Changes when the app on show does.
 * @property {boolean} running
 * @property {boolean} mayEdit
 * @property {() => void} onAsk Shows the chat.
 * @property {(turn: string) => void} onDetails
 */

/** @param {Shared & { panel: Panel, setPanel: (panel: Panel) => void, isCovered: boolean, isOff: boolean, onShow: () => void }} props */
export function Panels({ panel, setPanel, isCovered, isOff, onShow, ...shared }) {
  const close = () => setPanel(null);
  useSignal("sent", close);
  // A picked element leaves the focus in the prompt box.
  useEffect(() => {
    const onKeyDown = (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && setPanel(null);
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [setPanel]);
  useSignal("show-made", (/** @type {{ turn: string, row: string }} */ thought) => {
    setPanel({ kind: "made", ...thought });
    onShow();
  });
  useEffect(() => {
    if (isCovered || isOff) setPanel(null);
  }, [isCovered, isOff, setPanel]);

  if (!panel || isCovered || isOff) return null;
  if (panel.kind === "theme") return <ThemePanel {...shared} onClose={close} />;
  if (panel.kind === "made") return <Made {...shared} {...panel} onClose={close} />;
  return <ElementPanel {...shared} first={panel.pick} onClose={close} />;
}

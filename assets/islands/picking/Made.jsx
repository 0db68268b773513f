// From a thought in Details to what it made: those elements are outlined in the app.
import { ScanEye } from "lucide-react";
import { useEffect, useState } from "react";
import { useData } from "../data/client.js";
import { Problem, Waiting } from "../data/parts.jsx";
import { emit, useSignal } from "../signals.js";
import { Sheet } from "./Sheet.jsx";
import { DetailsLink } from "./Why.jsx";

const LOOKS_EVERY_MS = 500;

/** @param {{ turn: string, row: string }} thought */
export function ShowMade({ turn, row }) {
  return (
    <button
      type="button"
      className="button quiet"
      data-testid="show-in-preview"
      onClick={() => emit("show-made", { turn, row })}
    >
      <ScanEye size={14} aria-hidden /> Show in the app
    </button>
  );
}

/** @param {import("./Panels.jsx").Shared & { turn: string, row: string, onClose: () => void }} props */
export function Made({ api, build, turn, row, onDetails, onClose }) {
  const [made] = useData(`${api}/turns/${turn}/made/${row}`, build);
  const [count, setCount] = useState(/** @type {number | null} */ (null));
  useSignal("shown", (/** @type {any} */ told) => setCount(Number(told.count) || 0));

  // The user may go to the page that has them, or open the dialog.
  useEffect(() => {
    if (!made?.elements) return;
    const show = (scrolls = false) =>
      emit("to-app", { type: "show", elements: made.elements, scrolls });
    const timer = setInterval(() => show(), LOOKS_EVERY_MS);
    show(true);
    return () => {
      clearInterval(timer);
      emit("to-app", { type: "show", elements: [] });
    };
  }, [made]);

  return (
    <Sheet
      label="What this thought made"
      data-testid="made-panel"
      data-side="corner"
      onClose={onClose}
    >
      {!made && <Waiting />}
      <Problem error={made?.error} />
      {made?.files && <p role="status">{verdict(made, count)}</p>}
      {made?.files?.length > 0 && <code>{made.files.join(", ")}</code>}
      <DetailsLink turn={turn} row={row} onDetails={onDetails} label="Back to the thought" />
    </Sheet>
  );
}

/**
 * @param {{ files: string[], elements: object[] }} made
 * @param {number | null} count
 */
function verdict({ files, elements }, count) {
  if (!files.length) return "Nothing that it wrote is left in the app.";
  if (!elements.length) return "It wrote logic, data or styles, and no element of its own.";
  if (count === 0)
    return "None of its elements is on this page now. They are outlined when they show.";
  return count
    ? `It made the ${count === 1 ? "part that is" : `${count} parts that are`} outlined.`
    : "";
}

// Brings a SQL dump's rows and users in. See slopweb/backend/dump_loading.py.
import { CircleCheck, Upload } from "lucide-react";
import { useRef } from "react";
import { Lines } from "../OutsideBackend.jsx";

/** @typedef {{ added: Record<string, number>, replaced: number, skipped: string[], remarks: string[] }} Loaded */

/** @param {{ side: string, disabled: boolean, onChosen: (dump: File) => void }} props */
export function DumpButton({ side, disabled, onChosen }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));

  /** @param {import("react").ChangeEvent<HTMLInputElement>} event */
  function choose({ target }) {
    const [dump] = target.files ?? [];
    target.value = "";
    const question = `Each table in ${dump?.name} gets its rows, in place of those in the ${side} data. What is there now is kept as a snapshot.`;
    if (dump && confirm(question)) onChosen(dump);
  }

  return (
    <>
      <input ref={input} hidden type="file" data-testid="dump-input" onChange={choose} />
      <button
        type="button"
        className="button"
        disabled={disabled}
        onClick={() => input.current?.click()}
      >
        <Upload size={16} aria-hidden /> Import a SQL dump
      </button>
    </>
  );
}

/** @param {Loaded} props */
export function DumpSummary({ added, skipped, remarks }) {
  const counts = Object.entries(added).map(([name, many]) => `${name} ${many.toLocaleString()}`);
  return (
    <div className="imported" role="status" data-testid="dump-summary">
      <CircleCheck size={16} className="good" aria-hidden />
      <div>
        <strong>Imported the dump.</strong>
        <Lines remarks={[`Rows: ${counts.sort().join(", ")}.`, ...remarks]} skipped={skipped} />
      </div>
    </div>
  );
}

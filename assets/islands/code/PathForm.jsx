// Asks for a path in the app.
import { Problem } from "../data/parts.jsx";
import { fieldsOf } from "../useAction.js";

/** @param {HTMLInputElement | null} input */
function focusAtEnd(input) {
  input?.focus();
  input?.setSelectionRange(input.value.length, input.value.length);
}

/** @param {{ label: string, action: string, initial: string, error: string, isBusy: boolean, onSubmit: (path: string) => void, onCancel: () => void }} props */
export function PathForm({ label, action, initial, error, isBusy, onSubmit, onCancel }) {
  /** @param {import("react").KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    onCancel();
  }
  return (
    <form
      className="path-form"
      onSubmit={(event) => onSubmit(fieldsOf(event).path.trim())}
      onKeyDown={onKeyDown}
    >
      <label>
        <span>{label}</span>
        <input
          ref={focusAtEnd}
          name="path"
          data-testid="path-input"
          defaultValue={initial}
          autoComplete="off"
          spellCheck={false}
        />
      </label>
      <Problem error={error} />
      <div className="actions">
        <button type="submit" className="button primary" disabled={isBusy}>
          {action}
        </button>
        <button type="button" className="button quiet" onClick={onCancel}>
          Cancel
        </button>
      </div>
    </form>
  );
}

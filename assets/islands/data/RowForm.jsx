// Adds a row, or edits one. Only the fields that were touched are sent.
import { useState } from "react";

/** A longer value arrives cut, and saving it would lose the rest. See statements.LONGEST_CELL. */
const LONGEST = 10_000;

/** @typedef {Record<string, string | null>} Cells */

/**
 * @param {object} props
 * @param {import("./client.js").Column[]} props.columns
 * @param {Cells} [props.before] The row as it was read. None for a new row.
 * @param {string} [props.focus] The column to begin in.
 * @param {(cells: Cells) => Promise<unknown>} props.onSave
 * @param {() => void} props.onClose
 */
export function RowForm({ columns, before, focus, onSave, onClose }) {
  const [cells, setCells] = useState(/** @type {Cells} */ ({}));
  const [isSaving, setSaving] = useState(false);
  const editable = columns.filter((column) => !(column.is_generated || column.is_identity));
  const first = editable.find(({ name, has_default }) => (focus ? name === focus : !has_default));

  /** @param {import("react").SyntheticEvent} event */
  async function save(event) {
    event.preventDefault();
    if (before && Object.keys(cells).length === 0) return onClose();
    setSaving(true);
    await onSave(cells);
    setSaving(false);
  }

  /** @param {import("react").KeyboardEvent} event */
  function closeOnEscape(event) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    onClose();
  }

  return (
    <form
      className="row-form"
      aria-label={before ? "Edit the row" : "Add a row"}
      onSubmit={save}
      onKeyDown={closeOnEscape}
    >
      {editable.map((column) => {
        const { name, type, is_nullable, has_default } = column;
        const saved = before?.[name] ?? null;
        const value = Object.hasOwn(cells, name) ? cells[name] : saved;
        const choices = type.category === "B" ? ["true", "false"] : type.labels;
        const Field = saved?.includes("\n") ? "textarea" : "input";
        const common = {
          value: value ?? "",
          autoFocus: column === first,
          onChange: (/** @type {{ target: { value: string } }} */ { target }) =>
            setCells({ ...cells, [name]: target.value || (is_nullable ? null : "") }),
        };
        const blank = !before && has_default ? "The default" : is_nullable ? "null" : "";
        return (
          // biome-ignore lint/a11y/noLabelWithoutControl: `Field` is one
          <label key={name} className="labelled">
            <span>
              {name} <small>{type.sql}</small>
            </span>
            {choices.length && !type.sql.endsWith("]") ? (
              <select {...common}>
                <option value="">{blank}</option>
                {choices.map((choice) => (
                  <option key={choice}>{choice}</option>
                ))}
              </select>
            ) : (
              <Field {...common} placeholder={blank} readOnly={(saved?.length ?? 0) >= LONGEST} />
            )}
          </label>
        );
      })}
      <div className="actions">
        <button type="submit" className="button primary" disabled={isSaving}>
          Save
        </button>
        <button type="button" className="button quiet" onClick={onClose}>
          Cancel
        </button>
      </div>
    </form>
  );
}

// A picked element: its text, look and picture, which change with no model, and why it is there.
import { ImageUp, Lightbulb, MessageSquare, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { Problem } from "../data/parts.jsx";
import { emit } from "../signals.js";
import { pointerOf } from "./pick.js";
import { Sheet } from "./Sheet.jsx";
import { useElement } from "./useElement.js";
import { Why } from "./Why.jsx";

/** @param {import("./Panels.jsx").Shared & { first: import("./pick.js").Pick, onClose: () => void }} props */
export function ElementPanel({ first, onClose, ...shared }) {
  const { api, running, mayEdit, onDetails } = shared;
  const { pick, about, error, isUnseen, isBusy, change } = useElement(first, shared, onClose);
  const [asksWhy, setAsksWhy] = useState(!mayEdit);
  const [place] = pick.places;

  function askModel() {
    emit("unpicked", pointerOf(first));
    setTimeout(() => emit("picked", pointerOf(pick)));
    shared.onAsk();
    onClose();
  }

  return (
    <Sheet
      label="Picked element"
      heading={
        <>
          <code>{pick.tag}</code> {pick.text}
        </>
      }
      data-testid="element-panel"
      data-side={first.isOnRight ? "left" : "right"}
      data-wide={asksWhy}
      aria-busy={isBusy}
      onClose={onClose}
    >
      {!place && (
        <p className="remark">React did not draw this element, so its source is not known.</p>
      )}
      <Problem error={error} />
      {about?.notes.map((/** @type {string} */ note) => (
        <p key={note} className="remark" data-testid="element-note">
          {note}
        </p>
      ))}
      {isUnseen && (
        <p className="remark" role="status">
          That changed nothing on screen. It looked so already, or another style wins.
        </p>
      )}
      {about && running && <p className="remark">You can change it once the model has finished.</p>}
      {about && (
        <fieldset disabled={running}>
          {about.texts.map((/** @type {string} */ text, /** @type {number} */ index) => (
            <Words
              // biome-ignore lint/suspicious/noArrayIndexKey: An element's texts have no other identity.
              key={index}
              text={text}
              onSave={(value) => change({ kind: "text", index, value })}
            />
          ))}
          {!asksWhy && <Styles styles={about.styles} onChange={change} />}
        </fieldset>
      )}
      <div className="actions">
        {place && (
          <button
            type="button"
            className="button"
            data-testid="why-button"
            aria-expanded={asksWhy}
            onClick={() => setAsksWhy(!asksWhy || !mayEdit)}
          >
            <Lightbulb size={14} aria-hidden /> Why is this here?
          </button>
        )}
        {mayEdit && (
          <button
            type="button"
            className="button"
            data-testid="ask-model-button"
            onClick={askModel}
          >
            <MessageSquare size={14} aria-hidden /> Ask the model
          </button>
        )}
        {about?.hasPicture && !running && (
          <PictureButton onChoose={(file) => change({ kind: "picture", file })} />
        )}
        {about?.canDelete && !running && (
          <button
            type="button"
            className="button"
            data-testid="delete-element-button"
            onClick={() => change({ kind: "delete" })}
          >
            <Trash2 size={14} aria-hidden /> Delete
          </button>
        )}
      </div>
      {asksWhy && place && <Why api={api} place={place} onDetails={onDetails} />}
    </Sheet>
  );
}

/** @param {{ text: string, onSave: (text: string) => void }} props */
function Words({ text, onSave }) {
  const [draft, setDraft] = useState({ of: text, typed: text });
  const value = draft.of === text ? draft.typed : text;

  function save() {
    if (value.trim() === text.trim()) return;
    onSave(value.trim().toWellFormed());
  }

  /** @param {import("react").KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    event.preventDefault();
    save();
  }
  return (
    <label className="words">
      <span>Text {value !== text && <small>Enter saves</small>}</span>
      <textarea
        data-testid="edit-text-input"
        dir="auto"
        rows={1}
        value={value}
        onChange={({ target }) => setDraft({ of: text, typed: target.value })}
        onKeyDown={onKeyDown}
        onBlur={({ relatedTarget }) => relatedTarget?.closest(".sheet fieldset") && save()}
      />
    </label>
  );
}

/**
 * @typedef {{ key: string, label: string, value: string, general: string, choices: { name: string, label: string }[] }} Style
 * @param {{ styles: Style[], onChange: (change: import("./useElement.js").Change) => void }} props
 */
function Styles({ styles, onChange }) {
  return (
    <div className="pairs">
      {styles.map(({ key, label, value, general, choices }) => (
        <label key={key}>
          <span>{label}</span>
          <select
            data-testid={`edit-${key}`}
            value={value}
            onChange={({ target }) => onChange({ kind: "style", key, value: target.value })}
          >
            <option value="">{general ? `As ${general}` : "Not set"}</option>
            {value && !choices.some(({ name }) => name === value) && (
              <option disabled>{value}</option>
            )}
            {choices.map(({ name, label }) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        </label>
      ))}
    </div>
  );
}

/** @param {{ onChoose: (file: File) => void }} props */
function PictureButton({ onChoose }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  return (
    <>
      <button type="button" className="button" onClick={() => input.current?.click()}>
        <ImageUp size={14} aria-hidden /> Replace picture
      </button>
      <input
        ref={input}
        type="file"
        accept="image/png,image/jpeg,image/webp,image/gif"
        data-testid="edit-picture-input"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) onChoose(target.files[0]);
          target.value = "";
        }}
      />
    </>
  );
}

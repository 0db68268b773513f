// Small forms whose text must not wait for the server, or be lost if it says no.
import { Pencil } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { request } from "./api.js";
import { Clash } from "./Clash.jsx";
import { EditedPrompt } from "./EditedPrompt.jsx";
import { emit, textOf } from "./signals.js";
import { useStoredValue } from "./stored.js";

// Safari ends an IME's composition before its Enter arrives, and only the key code tells.
export const isSend = (event) =>
  event.key === "Enter" &&
  !event.shiftKey &&
  !event.nativeEvent.isComposing &&
  event.keyCode !== 229;

/** An earlier prompt. `children` are the prompt as it is shown, and what goes beside its pencil. */
export function Resendable(props) {
  const { name, wholeUrl, hasAttachments, readOnly, onResend } = props;
  const [shown, beside] = props.children;
  const [sent, setSent] = useState(null);
  const pencil = useRef(null);

  async function edit() {
    const shown = textOf(name);
    const isWhole = !hasAttachments && !shown.includes("[redacted]");
    const whole = isWhole ? { text: shown, uploads: [] } : await request(wholeUrl);
    if (whole.error) emit("toast", { message: whole.error });
    else setSent(whole);
  }
  function close() {
    setSent(null);
    setTimeout(() => pencil.current?.focus());
  }

  if (sent === null || readOnly) {
    return (
      <div className="resendable">
        {shown}
        {beside}
        <button
          ref={pencil}
          hidden={readOnly}
          type="button"
          className="button icon"
          data-testid="edit-prompt"
          aria-label="Edit and resend"
          title="Edit and resend"
          onClick={edit}
        >
          <Pencil size={14} aria-hidden />
        </button>
      </div>
    );
  }
  return <EditedPrompt sent={sent} limits={props} onResend={onResend} onClose={close} />;
}

const EXAMPLES = "Write all text in French.\nPrices are in euros.\nNever change the logo.";

function withBoth(theirs, mine) {
  const lines = theirs.split("\n");
  return [...lines, ...mine.split("\n").filter((line) => !lines.includes(line))].join("\n");
}

export function Instructions({ project, saved, maxLength, readOnly, onSave }) {
  const [stored, setDraft] = useStoredValue(`slopweb.instructions.${project}`);
  const draft = typeof stored === "string" ? { base: saved, text: stored } : stored;
  const sent = useRef(null);
  const text = readOnly ? saved : (draft?.text ?? saved);
  const base = !draft || saved === sent.current ? saved : draft.base;
  const changed = text.trim() !== saved;
  const edit = (text) => setDraft(text === saved ? null : { base, text });
  useEffect(() => void (readOnly || setDraft(changed ? { base, text } : null)), [saved]);
  function save(over) {
    sent.current = text.toWellFormed().trim();
    onSave(text.toWellFormed(), over);
  }
  return (
    <form className="instructions" onSubmit={(event) => (event.preventDefault(), save(base))}>
      <label htmlFor="instructions">
        Notes that the model follows in every turn of this project, from your next prompt on.
      </label>
      <textarea
        id="instructions"
        data-testid="instructions-input"
        dir="auto"
        readOnly={readOnly}
        placeholder={readOnly ? "None" : EXAMPLES}
        value={text}
        onChange={({ target }) => edit(target.value)}
      />
      {changed && base !== saved && (
        <Clash
          message="The instructions have changed since you opened them."
          theirs={saved}
          onKeepBoth={() => setDraft({ base: saved, text: withBoth(saved, text) })}
          onOverwrite={() => save(saved)}
          onDiscard={() => setDraft(null)}
        />
      )}
      <footer hidden={readOnly}>
        <button className="button primary" disabled={!changed}>
          Save
        </button>
        <span role="status">{changed ? "Not saved" : saved && "Saved"}</span>
        <span className={text.length > maxLength ? "bad" : ""}>
          {text.length.toLocaleString("en")} of {maxLength.toLocaleString("en")}
        </span>
      </footer>
    </form>
  );
}

export function Rename({ name, maxLength, onSave, onCancel }) {
  function save(event) {
    event.preventDefault();
    onSave(event.target.elements.title.value.toWellFormed());
  }
  return (
    <form
      className="rename"
      onSubmit={save}
      onKeyDown={({ key }) => key === "Escape" && onCancel()}
    >
      <input
        name="title"
        aria-label="Project name"
        autoFocus
        required
        autoComplete="off"
        maxLength={maxLength}
        defaultValue={name}
        onFocus={({ target }) => target.select()}
      />
      <button type="button" className="button quiet" onClick={() => onCancel()}>
        Cancel
      </button>
      <button className="button primary">Save</button>
    </form>
  );
}

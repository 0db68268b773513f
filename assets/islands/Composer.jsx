// The prompt box. Its draft is kept in the browser until the server has stored the prompt.
import { ArrowUp, Square } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { AttachButton, Attachments, useAttachments } from "./Attachments.jsx";
import { isSend } from "./forms.jsx";
import { Pointers, usePointers } from "./Pointers.jsx";
import { forgetPreviewErrors, previewErrors } from "./previewErrors.js";
import { KeyOffer } from "./secrets/KeyOffer.jsx";
import { useSignal } from "./signals.js";
import { storeText, useStored } from "./stored.js";

const SEND_TIMEOUT = 8000;
const MODES = {
  build: "Build: the model changes the app",
  plan: "Plan: it only reads and answers",
};

const hasKeyboard = () => matchMedia("(pointer: fine)").matches;

// Send and Stop take each other's place, so a double click would hit both.
const onFirstClick = (act) => (event) => (event.detail > 1 ? event.preventDefault() : act(event));

export function Composer(props) {
  const { draftKey, placeholder, maxLength, running, offline, onSend, onStop, children } = props;
  const field = useRef(null);
  const focus = () => hasKeyboard() && field.current.focus();
  const [draft, setDraft] = useStored(`slopweb.draft.${draftKey}`);
  const [storedMode, setMode] = useStored(`slopweb.mode.${draftKey}`);
  const [sending, setSending] = useState(null);
  const [error, setError] = useState("");
  const attachments = useAttachments(props, setError);
  const pointers = usePointers(props, focus);
  const mode = storedMode || "build";
  const empty = !draft.trim() && !attachments.images.length;

  useSignal("sent", ({ error }) => {
    if (!error && sending) {
      if (draft.startsWith(sending.draft)) setDraft(draft.slice(sending.draft.length));
      attachments.remove(...sending.uploads);
      pointers.remove(...sending.pointers);
      forgetPreviewErrors();
    }
    setSending(null);
    setError(error);
    focus();
  });
  useSignal("draft", ({ text, uploads = [], pointers: picked = [] }) => {
    setDraft([draft, text].filter(Boolean).join("\n\n"));
    attachments.restore(uploads);
    pointers.add(...picked);
    focus();
  });
  // A project takes the mode of the prompt that began it, and "Build this" ends planning.
  useSignal("mode", ({ draftKey: key, mode }) => {
    if (key === draftKey) setMode(mode);
    else storeText(`slopweb.mode.${key}`, mode);
  });
  useEffect(() => setError(""), [running, offline]);

  // If the socket drops, no answer may ever come.
  useEffect(() => {
    const timer = sending && setTimeout(() => setSending(null), SEND_TIMEOUT);
    return () => clearTimeout(timer);
  }, [sending]);

  useLayoutEffect(() => {
    field.current.style.height = "auto";
    if (draft) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [draft]);

  function send(event) {
    event.preventDefault();
    if (sending || empty) return;
    if (attachments.uploading.length) return setError("A file is still uploading.");
    if (offline)
      return setError("Not connected. Your prompt is kept: send it when slopweb is back.");
    if (draft.length > maxLength) {
      return setError(`A prompt can have at most ${maxLength.toLocaleString("en")} characters.`);
    }
    const extras = { uploads: attachments.images, pointers: pointers.list };
    setSending({ draft, ...extras });
    onSend({ text: draft.toWellFormed(), mode, ...extras, preview_errors: previewErrors() });
  }

  return (
    <form className="composer" onSubmit={send} data-dropping={attachments.dropping}>
      <Attachments {...attachments} />
      <Pointers {...pointers} />
      <textarea
        ref={field}
        data-testid="prompt-input"
        aria-label="Prompt"
        autoFocus={hasKeyboard()}
        rows={2}
        dir="auto"
        placeholder={
          running
            ? "Add something while it works…"
            : mode === "plan"
              ? "Ask for a plan…"
              : placeholder
        }
        value={draft}
        onChange={(event) => (setDraft(event.target.value), setError(""))}
        onKeyDown={(event) => isSend(event) && send(event)}
        onPaste={attachments.onPaste}
      />
      <KeyOffer draft={draft} setDraft={setDraft} />
      {error && <p role="alert">{error}</p>}
      <footer>
        <AttachButton onFiles={attachments.add} accept={props.accept} />
        <div className="segments" role="group" aria-label="Mode">
          {Object.entries(MODES).map(([name, title]) => (
            <button
              key={name}
              type="button"
              data-testid={`${name}-mode`}
              title={title}
              aria-pressed={name === mode}
              onClick={() => setMode(name)}
            >
              {title.split(":")[0]}
            </button>
          ))}
        </div>
        {children}
        {running && (
          <button
            type="button"
            className={`button icon ${empty ? "primary" : ""}`}
            data-testid="stop-button"
            aria-label="Stop"
            disabled={offline}
            onClick={onFirstClick(() => (onStop(), focus()))}
          >
            <Square size={12} fill="currentColor" aria-hidden />
          </button>
        )}
        {!(running && empty) && (
          <button
            className="button primary icon"
            data-testid="send-button"
            aria-label="Send"
            disabled={offline || empty || Boolean(sending) || attachments.uploading.length > 0}
            onClick={onFirstClick(send)}
          >
            <ArrowUp size={16} aria-hidden />
          </button>
        )}
      </footer>
    </form>
  );
}

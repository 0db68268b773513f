// The prompt box. Its draft is kept in the browser until the server has stored the prompt.
import { ArrowUp, Square } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { AttachButton, Attachments, useAttachments } from "./Attachments.jsx";
import { useSignal } from "./signals.js";
import { useStored } from "./stored.js";

const SEND_TIMEOUT = 8000;

const hasKeyboard = () => matchMedia("(pointer: fine)").matches;

// Send and Stop take each other's place, so a double click would hit both.
const onFirstClick = (act) => (event) => (event.detail > 1 ? event.preventDefault() : act(event));

export function Composer(props) {
  const { draftKey, placeholder, maxLength, running, offline, onSend, onStop, children } = props;
  const [draft, setDraft] = useStored(`slopweb.draft.${draftKey}`);
  const [sending, setSending] = useState(null);
  const [error, setError] = useState("");
  const attachments = useAttachments(props, setError);
  const field = useRef(null);
  const focus = () => hasKeyboard() && field.current.focus();

  useSignal("sent", ({ error }) => {
    if (!error && sending) {
      if (draft.startsWith(sending.draft)) setDraft(draft.slice(sending.draft.length));
      attachments.remove(...sending.images);
    }
    setSending(null);
    setError(error);
    focus();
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

  const empty = !draft.trim() && !attachments.images.length;

  function send(event) {
    event.preventDefault();
    if (sending || empty) return;
    if (attachments.uploading.length) return setError("An image is still uploading.");
    if (offline)
      return setError("Not connected. Your prompt is kept: send it when slopweb is back.");
    if (running) return setError("The model is still working. Wait for it, or stop it first.");
    if (draft.length > maxLength) {
      return setError(`A prompt can have at most ${maxLength.toLocaleString("en")} characters.`);
    }
    setSending({ draft, images: attachments.images });
    onSend(draft.toWellFormed(), attachments.images);
  }

  function stop() {
    onStop();
    focus();
  }

  function onKeyDown(event) {
    // Safari ends an IME's composition before its Enter arrives, and only the key code tells.
    const composing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing) send(event);
  }

  return (
    <form className="composer" onSubmit={send} data-dropping={attachments.dropping}>
      <Attachments {...attachments} />
      <textarea
        ref={field}
        data-testid="prompt-input"
        aria-label="Prompt"
        autoFocus={hasKeyboard()}
        rows={2}
        dir="auto"
        placeholder={placeholder}
        value={draft}
        onChange={(event) => (setDraft(event.target.value), setError(""))}
        onKeyDown={onKeyDown}
        onPaste={attachments.onPaste}
      />
      {error && <p role="alert">{error}</p>}
      <footer>
        <AttachButton onFiles={attachments.add} />
        {children}
        {running ? (
          <button
            key="stop"
            type="button"
            className="button primary icon"
            data-testid="stop-button"
            aria-label="Stop"
            disabled={offline}
            onClick={onFirstClick(stop)}
          >
            <Square size={12} fill="currentColor" aria-hidden />
          </button>
        ) : (
          <button
            key="send"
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

// The form in which an earlier prompt and its attachments are changed, to be sent again.
import { useState } from "react";
import { AttachButton, Attachments, useUploads } from "./Attachments.jsx";
import { isSend } from "./forms.jsx";

/**
 * @typedef {{ name: string, hash: string, kind: string, label: string }} Upload
 * @typedef {{ maxImages: number, maxImageBytes: number, maxFileBytes: number, accept: string }} Limits
 */

/**
 * @param {{
 *   sent: { text: string, uploads: Upload[] },
 *   limits: Limits,
 *   onResend: (text: string, uploads: Upload[]) => void,
 *   onClose: () => void,
 * }} props
 */
export function EditedPrompt({ sent, limits, onResend, onClose }) {
  const [text, setText] = useState(sent.text);
  const [error, setError] = useState("");
  const attachments = useUploads(limits, useState(sent.uploads), setError);
  const isUploading = attachments.uploading.length > 0;

  /** @param {import("react").SyntheticEvent} event */
  function resend(event) {
    event.preventDefault();
    if (isUploading) setError("A file is still uploading.");
    else onResend(text.toWellFormed(), attachments.images);
  }

  /**
   * Anywhere else, a file that is dropped goes to the composer.
   * @param {import("react").DragEvent} event
   */
  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") attachments.add(event.dataTransfer.files);
  }

  return (
    <form className="composer resend" onSubmit={resend} onDragOver={onDrag} onDrop={onDrag}>
      <Attachments {...attachments} />
      <textarea
        aria-label="Edited prompt"
        // biome-ignore lint/a11y/noAutofocus: it takes the place of the button that opened it.
        autoFocus
        dir="auto"
        value={text}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => (event.key === "Escape" ? onClose() : isSend(event) && resend(event))}
        onPaste={attachments.onPaste}
      />
      {error && <p role="alert">{error}</p>}
      <footer>
        <AttachButton
          onFiles={attachments.add}
          accept={limits.accept}
          testId="resend-attach-input"
        />
        <small>The app goes back to here. Later work is kept.</small>
        <button type="button" className="button quiet" onClick={onClose}>
          Cancel
        </button>
        <button type="submit" className="button primary" disabled={isUploading}>
          Resend
        </button>
      </footer>
    </form>
  );
}

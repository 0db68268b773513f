// Dialogs, and the links that they hand out.
import { X } from "lucide-react";
import { useEffect, useId, useRef, useState } from "react";
import { useSignal } from "./signals.js";
import { CopyButton } from "./Text.jsx";

export function Dialog({ name, heading, children }) {
  const element = useRef(null);
  const [open, setOpen] = useState(false);
  const id = useId();
  useSignal("dialog", (wanted) => setOpen(wanted === name));
  useEffect(() => {
    element.current.togglePopover(open);
    if (open) element.current.focus();
  }, [open]);

  // A button that has done its work often goes, or is disabled. The focus should not go with it.
  useEffect(() => {
    const observer = new MutationObserver(() => {
      const { activeElement, body } = document;
      if (activeElement === body || activeElement.disabled) element.current.focus();
    });
    observer.observe(element.current, {
      subtree: true,
      childList: true,
      attributeFilter: ["disabled"],
    });
    return () => observer.disconnect();
  }, []);

  return (
    <dialog
      ref={element}
      popover="auto"
      tabIndex={-1}
      aria-labelledby={id}
      onClickCapture={ignoreDoubleClick}
      onToggle={({ newState }) => newState === "closed" && setOpen(false)}
    >
      {open && (
        <>
          <header>
            <h2 id={id}>{heading}</h2>
            <button
              type="button"
              className="button icon"
              aria-label={`Close ${heading}`}
              onClick={() => setOpen(false)}
            >
              <X size={16} aria-hidden />
            </button>
          </header>
          {children}
        </>
      )}
    </dialog>
  );
}

/** Its second half would make another link, or revoke the one that has moved up. */
function ignoreDoubleClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function LinkField({ url, label, testId, isNew, children }) {
  const input = useRef(null);
  useEffect(() => void (isNew && input.current.focus()), [url]);
  return (
    <div className="link-field">
      <input
        ref={input}
        readOnly
        value={url}
        aria-label={label}
        data-testid={testId}
        onFocus={({ target }) => target.setSelectionRange(0, url.length, "backward")}
      />
      <CopyButton text={url} />
      {children}
    </div>
  );
}

export function Confirm({ question, onConfirm, className = "button quiet", ...props }) {
  const ask = () => confirm(question) && onConfirm();
  return <button type="button" className={className} onClick={ask} {...props} />;
}

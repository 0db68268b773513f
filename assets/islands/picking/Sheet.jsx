// A panel that floats over one side of the app, or of the code.
import { X } from "lucide-react";
import { IconButton } from "../data/parts.jsx";

/** @param {{ label: string, heading?: import("react").ReactNode, onClose: () => void } & import("react").ComponentProps<"section">} props */
export function Sheet({ label, heading = label, onClose, children, ...props }) {
  /** @param {import("react").KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    const opener = ".button:is([aria-expanded=true], [data-testid=pick-button])";
    /** @type {HTMLElement | undefined} */ (
      event.currentTarget.closest(".preview, .file")?.querySelector(opener)
    )?.focus();
    onClose();
  }
  return (
    <section className="sheet" aria-label={label} onKeyDown={onKeyDown} {...props}>
      <header>
        <h2>{heading}</h2>
        <IconButton icon={X} label={`Close “${label}”`} onClick={onClose} />
      </header>
      {children}
    </section>
  );
}

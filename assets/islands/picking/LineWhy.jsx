// "Why is this here?" for the line of the Code pane that the cursor is on.
import { Lightbulb } from "lucide-react";
import { useState } from "react";
import { Sheet } from "./Sheet.jsx";
import { Why } from "./Why.jsx";

/** @param {Parameters<typeof Why>[0] & { isUnsaved: boolean }} props */
export function LineWhy({ isUnsaved, ...question }) {
  const [isOpen, setIsOpen] = useState(false);
  const shows = isOpen && !isUnsaved;
  return (
    <>
      <button
        type="button"
        className="button quiet"
        data-testid="why-button"
        aria-label="Why is this here?"
        title={isUnsaved ? "Save the file first" : `Why is line ${question.place.line} here?`}
        disabled={isUnsaved}
        aria-expanded={shows}
        onClick={() => setIsOpen(!isOpen)}
      >
        <Lightbulb size={14} aria-hidden /> <span>Why is this here?</span>
      </button>
      {shows && (
        <Sheet
          label="Why is this here?"
          data-side="right"
          data-wide
          onClose={() => setIsOpen(false)}
        >
          <Why {...question} />
        </Sheet>
      )}
    </>
  );
}

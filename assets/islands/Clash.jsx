// Two texts for one place: the one that is being typed, and one that was saved meanwhile.
import { TriangleAlert } from "lucide-react";

/**
 * @param {object} props
 * @param {string} props.message
 * @param {string | null} props.theirs The saved text, if there is one to show.
 * @param {() => void} [props.onKeepBoth]
 * @param {() => void} props.onOverwrite
 * @param {import("react").MouseEventHandler} props.onDiscard
 */
export function Clash({ message, theirs, onKeepBoth, onOverwrite, onDiscard }) {
  return (
    <div className="problem clash" role="alert" data-testid="clash">
      <TriangleAlert size={16} aria-hidden />
      <div>
        <p>
          {message} What you typed is still here.{theirs !== null && " This is what is saved:"}
        </p>
        {theirs !== null && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a long text scrolls, which takes a focus
          <pre tabIndex={0} dir="auto" data-testid="clash-saved">
            {theirs || "(Nothing)"}
          </pre>
        )}
        <div className="actions">
          {onKeepBoth && (
            <button type="button" className="button" onClick={onKeepBoth}>
              Keep both
            </button>
          )}
          <button type="button" className="button" onClick={onOverwrite}>
            Save mine over it
          </button>
          <button type="button" className="button" onClick={onDiscard}>
            Discard mine
          </button>
        </div>
      </div>
    </div>
  );
}

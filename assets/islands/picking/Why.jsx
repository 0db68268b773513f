// The answer to "Why is this here?": the prompt, the thought and the step. All of it is on record.
import { ListTree } from "lucide-react";
import { useCallback, useState } from "react";
import { Ago } from "../clocks.jsx";
import { Diff } from "../Diff.jsx";
import { useData } from "../data/client.js";
import { Problem, Waiting } from "../data/parts.jsx";
import { Thought } from "../Text.jsx";

/**
 * @typedef {object} Reason See slopweb/projects/reasons.py.
 * @property {string} source
 * @property {string} summary
 * @property {string?} prompt
 * @property {string?} message
 * @property {string?} thought
 * @property {string?} turn
 * @property {string?} row
 * @property {string?} path
 * @property {string?} diff
 * @property {number?} line
 * @property {number?} at_ms
 * @typedef {(turn: string) => void} OnDetails
 */

const MOST_EARLIER = 100;

/** @param {{ api: string, place: { file: string, line: number, column?: number, blob: string }, onDetails: OnDetails }} props */
export function Why({ api, place: { file, line, column = 0, blob }, onDetails }) {
  const [earlier, setEarlier] = useState(3);
  const query = { path: file, line: `${line}`, column: `${column}`, blob, earlier: `${earlier}` };
  const [answer] = useData(`${api}/why?${new URLSearchParams(query)}`, "");
  if (!answer) return <Waiting />;
  if (answer.error) return <Problem error={answer.error} />;

  const [reason, ...before] = /** @type {Reason[]} */ (answer.reasons);
  return (
    <div className="why" data-testid="why-panel" data-source={reason.source}>
      <code>
        {answer.path}:{answer.line}
      </code>
      <Change reason={reason} onDetails={onDetails} />
      {before.length > 0 && <h3>Earlier changes to this line</h3>}
      {before.map((one, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: The list only grows at its end.
        <Earlier key={index} reason={one} onDetails={onDetails} />
      ))}
      {answer.has_more && earlier < MOST_EARLIER && (
        <button type="button" className="button quiet" onClick={() => setEarlier(earlier + 10)}>
          Show earlier ones
        </button>
      )}
    </div>
  );
}

/** @param {{ reason: Reason, onDetails: OnDetails }} props */
function Earlier({ reason, onDetails }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details
      data-testid="why-earlier"
      onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}
    >
      <summary>{(reason.prompt || reason.summary).slice(0, 200)}</summary>
      {isOpen && <Change reason={reason} onDetails={onDetails} />}
    </details>
  );
}

/** @param {{ reason: Reason, onDetails: OnDetails }} props */
function Change({ reason, onDetails }) {
  const { summary, prompt, message, thought, turn, row, path, diff, at_ms: at } = reason;
  return (
    <div className="change">
      <p>
        {summary} {at && <Ago at={at} />}
      </p>
      {prompt && <Quote heading="Prompt" text={prompt} />}
      {message && <Quote heading="Added during the turn" text={message} />}
      {thought && (
        <>
          <h3>The thought before the step</h3>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long thought scrolls, which takes a focus */}
          <div className="thought" tabIndex={0}>
            <Thought text={thought} className="thought-text" />
          </div>
        </>
      )}
      {diff && (
        <>
          <h3>The change to {path}</h3>
          <DiffAt text={diff} path={path ?? ""} line={reason.line} />
        </>
      )}
      {turn && row && (
        <DetailsLink turn={turn} row={row} onDetails={onDetails} label="Open in Details" />
      )}
    </div>
  );
}

/** @param {{ text: string, path: string, line: number? }} props */
function DiffAt({ text, path, line }) {
  const reveal = useCallback(
    (/** @type {HTMLElement | null} */ element) => {
      const [box, row] = [
        element?.firstElementChild,
        element?.querySelector(`.added[data-line="${line}"]`),
      ];
      if (!box || !row) return;
      row.setAttribute("aria-current", "true");
      box.scrollTop +=
        row.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
    },
    [line],
  );
  return (
    <div key={text} ref={reveal}>
      <Diff text={text} path={path} />
    </div>
  );
}

/** @param {{ heading: string, text: string }} props */
const Quote = ({ heading, text }) => (
  <>
    <h3>{heading}</h3>
    <blockquote dir="auto" tabIndex={text.length > 300 ? 0 : undefined}>
      {text}
    </blockquote>
  </>
);

/**
 * Opens a row of Details without leaving the page, so the app keeps its state.
 * @param {{ turn: string, row: string, label: string, onDetails: OnDetails }} props
 */
export function DetailsLink({ turn, row, label, onDetails }) {
  const address = `${location.pathname}?${new URLSearchParams({ turn, row })}`;
  /** @param {import("react").MouseEvent} event */
  function open(event) {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(history.state, "", address);
    onDetails(turn);
  }
  return (
    <a className="button" data-testid="why-details-link" href={address} onClick={open}>
      <ListTree size={14} aria-hidden /> {label}
    </a>
  );
}

// The form on which a waiting turn asks its questions, or for a yes or no.
import { useId } from "react";
import { openProject, send } from "./secrets/client.js";
import { useStoredValue } from "./stored.js";
import { useAction } from "./useAction.js";

/**
 * @typedef {{ question: string, options: string[], multiple: boolean }} Question
 * @typedef {{ detail: string, yes: string, no: string }} Approval
 * @typedef {{ chosen: string[], text: string }} Answer
 * @typedef {{ turn: string, seq: number, reason: string, questions: Question[], approval: Approval | null }} Wait
 */

/** @type {Answer} */
const UNANSWERED = { chosen: [], text: "" };

/** @type {(wait: Wait, answer: object) => () => Promise<any>} */
const answering = (wait, answer) => () =>
  send("POST", `/api/projects/${openProject()}/answer`, { seq: wait.seq, ...answer });

/** @param {{ asked: string }} props */
export function WaitForm({ asked }) {
  const wait = /** @type {Wait} */ (JSON.parse(asked));
  return wait.approval ? <YesOrNo wait={wait} {...wait.approval} /> : <Questions wait={wait} />;
}

/** @param {{ wait: Wait } & Approval} props */
function YesOrNo({ wait, detail, yes, no }) {
  const { isBusy, error, act } = useAction();
  const decide = (/** @type {boolean} */ allows) => () => act(answering(wait, { allows }));
  return (
    <div className="plain-form wait-form" data-testid="approval-card">
      <p dir="auto">{wait.reason}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long text scrolls, by keyboard too. */}
      {detail && <pre tabIndex={0}>{detail}</pre>}
      {error && <p role="alert">{error}</p>}
      <div className="actions">
        <button
          type="button"
          className="button primary"
          data-testid="approval-yes"
          disabled={isBusy}
          onClick={decide(true)}
        >
          {yes}
        </button>
        <button
          type="button"
          className="button"
          data-testid="approval-no"
          disabled={isBusy}
          onClick={decide(false)}
        >
          {no}
        </button>
      </div>
    </div>
  );
}

/** @param {{ wait: Wait }} props */
function Questions({ wait }) {
  const { isBusy, error, act } = useAction();
  const [draft, keep] = useStoredValue(`slopweb.answers.${openProject()}`);
  const id = `${wait.turn}/${wait.seq}`;
  /** @type {Answer[]} */
  const answers = draft?.id === id ? draft.answers : wait.questions.map(() => UNANSWERED);
  const worded = answers.map(({ chosen, text }) =>
    [...chosen, text.trim()].filter(Boolean).join("; "),
  );

  /** @param {string[]} given */
  async function reply(given) {
    if (await act(answering(wait, { answers: given }))) keep(null);
  }

  /** @param {import("react").SyntheticEvent} event */
  function submit(event) {
    event.preventDefault();
    reply(worded);
  }

  return (
    <form className="plain-form wait-form" data-testid="question-card" onSubmit={submit}>
      {wait.questions.map((question, at) => (
        <OneQuestion
          // biome-ignore lint/suspicious/noArrayIndexKey: the questions of a wait never change.
          key={at}
          {...question}
          answer={answers[at]}
          onAnswer={(next) => keep({ id, answers: answers.with(at, next) })}
        />
      ))}
      {error && <p role="alert">{error}</p>}
      <div className="actions">
        <button
          type="submit"
          className="button primary"
          data-testid="question-submit"
          disabled={isBusy || !worded.some(Boolean)}
        >
          Answer
        </button>
        <button
          type="button"
          className="button quiet"
          data-testid="question-skip"
          disabled={isBusy}
          onClick={() => reply([])}
        >
          Skip, you choose
        </button>
      </div>
    </form>
  );
}

/** @param {Question & { answer: Answer, onAnswer: (next: Answer) => void }} props */
function OneQuestion({ question, options, multiple, answer, onAnswer }) {
  const legend = useId();

  /** @param {string} option */
  function toggle(option) {
    const others = multiple ? answer.chosen.filter((one) => one !== option) : [];
    onAnswer({ ...answer, chosen: answer.chosen.includes(option) ? others : [...others, option] });
  }

  return (
    <fieldset>
      <legend id={legend} dir="auto">
        {question} {multiple && options.length > 1 && <small>Choose any.</small>}
      </legend>
      {options.map((option) => (
        <button
          key={option}
          type="button"
          className="option"
          dir="auto"
          data-testid="question-option"
          aria-pressed={answer.chosen.includes(option)}
          onClick={() => toggle(option)}
        >
          {option}
        </button>
      ))}
      <input
        dir="auto"
        aria-labelledby={legend}
        data-testid="question-text"
        placeholder={options.length ? "Or in your own words" : "Your answer"}
        value={answer.text}
        onChange={(event) => onAnswer({ ...answer, text: event.target.value })}
      />
    </fieldset>
  );
}

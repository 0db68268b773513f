// The questions about an app whose backend is a Supabase project elsewhere.
// See slopweb/web/outside_backends.py.
import { CircleCheck, LoaderCircle, X } from "lucide-react";
import { useState } from "react";
import { request } from "./api.js";
import { useData } from "./data/client.js";
import { IconButton, Problem } from "./data/parts.jsx";
import { useSettled } from "./useSettled.js";

/** @typedef {{ skipped: string[], remarks: string[] }} Report */
/** @typedef {ReturnType<typeof useMove>} Move */

/** @param {string} project */
const urlOf = (project) => `/api/projects/${project}/outside-backend`;

/** @param {string} project */
function useMove(project) {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const [report, setReport] = useState(/** @type {Report | null} */ (null));

  async function start() {
    setBusy(true);
    setError("");
    const reply = await request(`${urlOf(project)}/move-in`, { method: "POST" });
    if (reply.error) setError(`Nothing was moved. ${reply.error}`);
    else setReport(reply);
    setBusy(false);
  }
  return { isBusy, error, setError, report, start, close: () => setReport(null) };
}

/**
 * Asks, in an import's summary, whether to move the backend in. `children` are the summary.
 * @param {{ project: string, children: (isKept: boolean, question: import("react").ReactNode) => import("react").ReactNode }} props
 */
export function AfterImport({ project, children }) {
  const move = useMove(project);
  const [isAnswered, setAnswered] = useState(false);
  if (move.report) return children(false, <Moved report={move.report} />);
  const question = (
    <div className="backend-question" data-testid="backend-question">
      <p>
        <strong>Where should its backend run?</strong> Moving in gives the app its own tables,
        sign-in and functions here, without its data. It changes nothing at Supabase, and History
        can take it back.
      </p>
      <div className="actions">
        <MoveButton move={move} />
        <button
          type="button"
          className="button"
          data-testid="backend-keep"
          disabled={move.isBusy}
          onClick={() => setAnswered(true)}
        >
          Keep that backend
        </button>
      </div>
      <Problem error={move.error} />
    </div>
  );
  return children(true, !isAnswered && question);
}

/**
 * A banner for editors. Over the preview it asks whether to connect, and in Data it offers to move.
 * @param {{ project: string, version: string, overPreview: boolean }} props
 */
export function OutsideBackend(props) {
  return props.project ? <Banner key={props.project} {...props} /> : null;
}

/** @param {{ project: string, version: string, overPreview: boolean }} props */
function Banner({ project, version, overPreview }) {
  const [status, reload] = useData(urlOf(project), useSettled(version));
  const move = useMove(project);

  async function connect() {
    const { error } = await request(`${urlOf(project)}/connect`, { method: "POST" });
    if (error) move.setError(error);
    else reload();
  }

  if (move.report) {
    return (
      <div className="outside-backend done">
        <Moved report={move.report} />
        <IconButton icon={X} label="Close the report" onClick={move.close} />
      </div>
    );
  }
  const asks = status?.hosts?.length > 0 && !status.is_connected;
  if (!(overPreview ? asks : status?.can_move_in)) return null;
  const where = status.hosts.join(" and ") || "elsewhere";
  return (
    <div className="outside-backend" data-testid={overPreview ? "connect-question" : undefined}>
      <p role="status">
        <strong>This app’s backend is {where}.</strong>{" "}
        {overPreview
          ? "If you connect it, everyone’s preview reads and changes its live data."
          : "Moving in gives it its own tables, sign-in and functions here."}
      </p>
      {overPreview && (
        <button
          type="button"
          className="button"
          data-testid="backend-connect"
          disabled={move.isBusy}
          onClick={connect}
        >
          Connect the preview
        </button>
      )}
      <MoveButton move={move} />
      <Problem error={move.error} />
    </div>
  );
}

/** @param {{ move: Move }} props */
function MoveButton({ move }) {
  return (
    <button
      type="button"
      className="button"
      data-testid="backend-move-in"
      disabled={move.isBusy}
      onClick={move.start}
    >
      {move.isBusy && <LoaderCircle size={14} className="spinner" aria-hidden />}
      {move.isBusy ? "Moving in…" : "Move it in"}
    </button>
  );
}

/** @param {{ report: Report }} props */
function Moved({ report }) {
  return (
    <div className="imported" role="status" data-testid="move-in-summary">
      <CircleCheck size={16} className="good" aria-hidden />
      <div>
        <strong>Its backend has moved in.</strong>
        <Lines remarks={report.remarks} skipped={report.skipped} />
      </div>
    </div>
  );
}

/** @param {Report} props */
export function Lines({ remarks, skipped }) {
  const items = (/** @type {string[]} */ lines) => lines.map((line) => <li key={line}>{line}</li>);
  const left = items(skipped.map((what) => `Skipped ${what}`));
  const isLong = skipped.length > 3;
  return (
    <>
      <ul className="report">{[...items(remarks), ...(isLong ? [] : left)]}</ul>
      {isLong && (
        <details>
          <summary>What was skipped ({skipped.length})</summary>
          <ul className="report">{left}</ul>
        </details>
      )}
    </>
  );
}

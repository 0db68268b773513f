// The app's schedules, each with its latest runs.
import { RefreshCw } from "lucide-react";
import { useAction } from "../useAction.js";
import { timeOf, useData } from "./client.js";
import { IconButton, Problem, Waiting } from "./parts.jsx";

/** @typedef {{ at_ms: number, status: string, said: string }} Run */
/** @typedef {{ name: string, schedule: string, command: string, next_ms: number | null, runs: Run[] }} Job */

/** @param {{ client: import("./client.js").Client, version: string }} props */
export function Schedules({ client, version }) {
  const [reply, reload] = useData(client.url("/schedules"), version);
  const { isBusy, error, act } = useAction();
  if (!reply) return <Waiting />;

  /** @type {Job[]} */
  const jobs = reply.schedules ?? [];
  const run = (/** @type {string} */ name) =>
    act(() => client.send("POST", "/schedules", { name })).then(reload);
  return (
    <div className="data-page">
      <div className="data-tools">
        <p>
          {jobs.length === 0
            ? "No schedules yet. Ask for something that happens each hour, or each morning."
            : client.side === "preview"
              ? "In the preview, a schedule reaches nothing outside, unless you run it yourself."
              : "Schedules run while the app is published."}
        </p>
        <IconButton icon={RefreshCw} label="Refresh" onClick={reload} />
      </div>
      <Problem error={error || reply.error} />
      <ul className="list">
        {jobs.map(({ name, schedule, command, next_ms: next, runs }) => (
          <li key={name} className="schedule" data-testid="schedule-row">
            <div>
              <h4>{name}</h4>
              <p>
                <code>{schedule}</code> in UTC · Next: {timeOf(next)}
              </p>
              <pre>{command.trim()}</pre>
              <ol className="function-log">
                {runs.map(({ at_ms: at, status, said }) => (
                  <li
                    key={at}
                    data-level={
                      status === "succeeded" ? "log" : status === "running" ? "call" : "error"
                    }
                  >
                    <time>{timeOf(at)}</time>
                    <span>{status}</span>
                    <pre>{said}</pre>
                  </li>
                ))}
              </ol>
            </div>
            <button type="button" className="button" disabled={isBusy} onClick={() => run(name)}>
              Run now
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

// The app's server functions: their addresses, their log, and their use of the model.
import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { secretsUrl, send } from "../secrets/client.js";
import { fieldsOf, useAction } from "../useAction.js";
import { useData } from "./client.js";
import { IconButton, Problem, Waiting } from "./parts.jsx";

const USUAL_TOKENS = 200_000;

/** @typedef {{ at_ms: number, function: string, level: string, text: string }} Line */

/** @param {{ client: import("./client.js").Client, project: string, version: string }} props */
export function Functions({ client, project, version }) {
  const [name, setName] = useState("");
  const [reply, reload] = useData(client.url("/functions", { name }), version);
  if (!reply) return <Waiting />;
  if (reply.error) return <Problem error={reply.error} />;

  const functions = Object.entries(reply.functions);
  /** @type {Line[]} */
  const lines = reply.log.toReversed();
  return (
    <div className="data-page">
      <Allowance project={project} version={version} />
      {functions.length === 0 && (
        <p className="data-note">
          No functions yet. Ask for something that sends mail, takes a payment or uses AI.
        </p>
      )}
      <ul className="list">
        {functions.map(([one, verifiesTokens]) => (
          <li key={one} data-testid="function-row">
            <div>
              <h4>{one}</h4>
              <p>
                <code>/functions/v1/{one}</code> ·{" "}
                {verifiesTokens ? "Needs the app’s key" : "Needs no key, as a webhook"}
              </p>
            </div>
            <button
              type="button"
              className="button quiet"
              aria-pressed={one === name}
              onClick={() => setName(one === name ? "" : one)}
            >
              {one === name ? "Show every log" : "Show its log"}
            </button>
          </li>
        ))}
      </ul>
      <div className="data-tools">
        <p>{lines.length ? "The log, newest first" : "Nothing has been logged."}</p>
        <IconButton icon={RefreshCw} label="Refresh the log" onClick={reload} />
      </div>
      <ol className="function-log" data-testid="function-log">
        {lines.map((line, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no id, and no state
          <li key={place} data-level={line.level}>
            <time>
              {new Date(line.at_ms).toLocaleString(undefined, {
                dateStyle: "short",
                timeStyle: "medium",
              })}
            </time>
            <span>{line.function}</span>
            <pre>{line.text}</pre>
          </li>
        ))}
      </ol>
    </div>
  );
}

/** @param {{ project: string, version: string }} props */
function Allowance({ project, version }) {
  const [overview, reload] = useData(secretsUrl(project), version);
  const { isBusy, error, act } = useAction();
  if (!overview?.sides) return null;

  const { daily_tokens: cap, tokens_today: used, sides } = overview;
  const allow = (/** @type {number} */ tokens) =>
    act(() => send("PUT", `/api/projects/${project}/allowance`, { daily_tokens: tokens })).then(
      reload,
    );
  return (
    <form
      className="plain-form data-tools"
      data-testid="ai-allowance"
      onSubmit={(event) => allow(Number(fieldsOf(event).cap))}
    >
      <p>
        {cap
          ? `AI is on. The preview and the published app have used ${used.toLocaleString()} of ${cap.toLocaleString()} tokens today.`
          : "AI is off. With it, functions use the server’s default model, at the cost of this project’s owner."}
      </p>
      {sides.includes("published") && (
        <div className="actions">
          <input
            name="cap"
            type="number"
            min={1}
            required
            aria-label="Tokens a day"
            defaultValue={cap || USUAL_TOKENS}
          />
          <small>tokens a day</small>
          <button type="submit" className="button" disabled={isBusy}>
            {cap ? "Change" : "Allow AI"}
          </button>
          {cap > 0 && (
            <button
              type="button"
              className="button quiet"
              disabled={isBusy}
              onClick={() => allow(0)}
            >
              Turn off
            </button>
          )}
        </div>
      )}
      {error && <p role="alert">{error}</p>}
    </form>
  );
}

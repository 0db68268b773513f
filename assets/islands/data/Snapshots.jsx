// The data as it was, the way back to it, and the ways in and out as SQL.
import { Download } from "lucide-react";
import { useState } from "react";
import { download, timeOf, useData } from "./client.js";
import { DumpButton, DumpSummary } from "./DumpImport.jsx";
import { Problem, Waiting } from "./parts.jsx";

/** @typedef {{ name: string, reason: string, at_ms: number }} Snapshot */

/** @param {{ client: import("./client.js").Client, version: string, onChange: () => void }} props */
export function Snapshots({ client, version, onChange }) {
  const [reply, reload] = useData(client.url("/snapshots"), version);
  const [outcome, setOutcome] = useState({ isBusy: false, error: "", done: "" });
  const [loaded, setLoaded] = useState(
    /** @type {import("./DumpImport.jsx").Loaded | null} */ (null),
  );

  /** @type {(work: () => Promise<{ error?: string }>, done?: string) => Promise<void>} */
  async function act(work, done = "") {
    setOutcome({ isBusy: true, error: "", done: "" });
    setLoaded(null);
    const { error = "" } = await work();
    setOutcome({ isBusy: false, error, done: error ? "" : done });
    reload();
  }

  /** @param {Snapshot} snapshot */
  function restore({ name, at_ms }) {
    const question = `Put the ${client.side} data back to ${timeOf(at_ms)}? What it has now is kept as a snapshot.`;
    if (confirm(question)) act(() => client.send("POST", "/snapshots", { name }), "Restored.");
  }

  /** @param {File} dump */
  async function bringIn(dump) {
    const answer = await client.send("POST", "/import.sql", {}, dump);
    if (answer.error) return { error: `Nothing was imported. ${answer.error}` };
    setLoaded(answer);
    onChange();
    return {};
  }

  const save = () => download(client.url("/export.sql"), `${client.side}-data.sql`);
  return (
    <div className="data-page">
      <div className="data-tools">
        <p>A snapshot is kept before the builder, a publication or your SQL changes the data.</p>
        <DumpButton
          side={client.side}
          disabled={outcome.isBusy}
          onChosen={(dump) => act(() => bringIn(dump))}
        />
        <button
          type="button"
          className="button"
          disabled={outcome.isBusy}
          onClick={() => act(save)}
        >
          <Download size={16} aria-hidden /> Export the data as SQL
        </button>
      </div>
      <Problem error={outcome.error || reply?.error} />
      {(!reply || outcome.isBusy) && <Waiting />}
      {loaded && <DumpSummary {...loaded} />}
      <p role="status">{outcome.done}</p>
      {reply?.snapshots?.length === 0 && <p className="data-note">None yet.</p>}
      <ul className="list">
        {reply?.snapshots?.map((/** @type {Snapshot} */ snapshot) => (
          <li key={snapshot.name} data-testid="snapshot-row">
            <div>
              <h4>{snapshot.reason}</h4>
              <p>{timeOf(snapshot.at_ms)}</p>
            </div>
            <button
              type="button"
              className="button"
              disabled={outcome.isBusy}
              onClick={() => restore(snapshot)}
            >
              Restore
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

// Runs the reader's own SQL, and shows each statement's result.
import { useState } from "react";
import { Grid, Problem, Value } from "./parts.jsx";

/** @typedef {{ tag: string, columns: string[], rows: (string | null)[][], left_out: number }} Result */

/** @param {{ client: import("./client.js").Client, draftKey: string }} props */
export function SqlBox({ client, draftKey }) {
  const [sql, setSql] = useState(() => sessionStorage.getItem(draftKey) ?? "");
  const [reply, setReply] = useState(/** @type {{ error?: string, results?: Result[] }} */ ({}));
  const [isRunning, setRunning] = useState(false);

  /** @param {import("react").SyntheticEvent} event */
  async function run(event) {
    event.preventDefault();
    if (isRunning || !sql.trim()) return;
    setRunning(true);
    setReply(await client.send("POST", "/sql", {}, { sql }));
    setRunning(false);
  }

  return (
    <div className="data-page">
      <form className="sql-box" onSubmit={run}>
        <textarea
          aria-label="SQL"
          placeholder="select * from …"
          spellCheck={false}
          value={sql}
          onChange={({ target }) => {
            setSql(target.value);
            sessionStorage.setItem(draftKey, target.value);
          }}
          onKeyDown={(event) =>
            event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(event)
          }
        />
        <p>
          It runs on the {client.side} data, past every policy. Before a write, a snapshot is kept.
        </p>
        <button type="submit" className="button primary" disabled={isRunning || !sql.trim()}>
          {isRunning ? "Running…" : "Run"}
        </button>
      </form>
      <Problem error={reply.error} />
      <div role="status" data-testid="sql-result">
        {reply.results?.map((result, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: results are only ever replaced whole
          <ResultTable key={place} {...result} />
        ))}
      </div>
    </div>
  );
}

/** @param {Result} result */
function ResultTable({ tag, columns, rows, left_out: leftOut }) {
  return (
    <>
      <p className="data-note">
        {tag}
        {leftOut > 0 && `. The first ${rows.length} rows are shown.`}
      </p>
      {columns.length > 0 && (
        <Grid label={tag}>
          <thead>
            <tr>
              {[...columns.entries()].map(([at, name]) => (
                <th key={at}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {[...rows.entries()].map(([place, cells]) => (
              <tr key={place}>
                {[...cells.entries()].map(([at, cell]) => (
                  <td key={at} title={cell?.slice(0, 1000)}>
                    <Value value={cell} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </Grid>
      )}
    </>
  );
}

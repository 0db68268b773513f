// One of the app's tables: its rows, their editing, and CSV in and out.
import { ArrowDown, ArrowUp, Download, Pencil, Plus, Trash2, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { Browser } from "./Browser.jsx";
import { download } from "./client.js";
import { Grid, IconButton, Value } from "./parts.jsx";
import { RowForm } from "./RowForm.jsx";

/** @typedef {import("./client.js").Row} Row */
/** @typedef {import("./Browser.jsx").View} View */

/** @param {{ client: import("./client.js").Client, name: string, version: string }} props */
export function Rows({ client, name, version }) {
  const [editing, setEditing] = useState(
    /** @type {{ row?: Row, focus?: string } | null} */ (null),
  );
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const query = { table: name };

  /** @param {View} view */
  const tools = ({ table, act }) => (
    <>
      {!table.is_view && (
        <>
          <button type="button" className="button" onClick={() => setEditing({})}>
            <Plus size={16} aria-hidden /> Add a row
          </button>
          <button type="button" className="button" onClick={() => picker.current?.click()}>
            <Upload size={16} aria-hidden /> Import CSV
          </button>
          <input
            ref={picker}
            type="file"
            hidden
            accept=".csv,.tsv,.txt"
            data-testid="csv-input"
            onChange={async ({ target }) => {
              if (target.files?.[0])
                await act(client.send("POST", "/rows.csv", query, target.files[0]));
              target.value = "";
            }}
          />
        </>
      )}
      <button
        type="button"
        className="button"
        onClick={() => act(download(client.url("/rows.csv", query), `${name}.csv`))}
      >
        <Download size={16} aria-hidden /> Export CSV
      </button>
    </>
  );

  /** @param {View} view */
  function form({ table: { columns }, act }) {
    const row = editing?.row;
    const before = row && Object.fromEntries(columns.map((one, at) => [one.name, row.cells[at]]));
    /** @param {import("./RowForm.jsx").Cells} cells */
    async function save(cells) {
      const sent = client.send(row ? "PATCH" : "POST", "/rows", query, {
        key: row?.key,
        cells,
        before,
      });
      if (await act(sent)) setEditing(null);
    }
    return (
      <RowForm
        key={`${row?.key}`}
        columns={columns}
        before={before}
        focus={editing?.focus}
        onSave={save}
        onClose={() => setEditing(null)}
      />
    );
  }

  /** @type {(view: View, row: Row) => void} */
  function remove({ act }, { key }) {
    if (confirm(`Delete this row from the ${client.side} data? It cannot be undone.`)) {
      act(client.send("DELETE", "/rows", query, { key }));
    }
  }

  return (
    <Browser client={client} name={name} version={version} tools={tools} empty="No rows yet.">
      {(view) => (
        <>
          {editing && form(view)}
          <Grid label={`Rows of ${name}`}>
            <Headings view={view} />
            <tbody>
              {view.rows.map((row, place) => (
                <tr key={row.key.join() || place} data-testid="data-row">
                  {view.table.columns.map(({ name: focus, type }, at) => (
                    <td
                      key={focus}
                      className={type.category === "N" ? "number" : undefined}
                      title={row.cells[at]?.slice(0, 1000)}
                      onDoubleClick={() => view.table.is_view || setEditing({ row, focus })}
                    >
                      <Value value={row.cells[at]} />
                    </td>
                  ))}
                  {!view.table.is_view && (
                    <td className="row-actions">
                      <IconButton
                        icon={Pencil}
                        label="Edit the row"
                        onClick={() => setEditing({ row })}
                      />
                      <IconButton
                        icon={Trash2}
                        label="Delete the row"
                        onClick={() => remove(view, row)}
                      />
                    </td>
                  )}
                </tr>
              ))}
            </tbody>
          </Grid>
        </>
      )}
    </Browser>
  );
}

/** @param {{ view: View }} props */
function Headings({ view: { table, order, sort } }) {
  const [direction, Arrow] = order.descending
    ? /** @type {const} */ (["descending", ArrowDown])
    : /** @type {const} */ (["ascending", ArrowUp]);
  return (
    <thead>
      <tr>
        {table.columns.map(({ name, type }) => (
          <th
            key={name}
            className={type.category === "N" ? "number" : undefined}
            aria-sort={order.by === name ? direction : undefined}
          >
            <button type="button" title={type.sql} onClick={() => sort(name)}>
              {name} {order.by === name && <Arrow size={12} aria-hidden />}
            </button>
          </th>
        ))}
        {!table.is_view && <td className="row-actions" />}
      </tr>
    </thead>
  );
}

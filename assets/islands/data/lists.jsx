// The app's users, its stored files, and the mail that it would have sent.
import { Download, Trash2 } from "lucide-react";
import { Browser } from "./Browser.jsx";
import { download, STORED_ORIGIN, sizeOf, timeOf } from "./client.js";
import { IconButton, Problem } from "./parts.jsx";

/** @typedef {{ client: import("./client.js").Client, version: string }} Props */

/** @type {Record<string, string>} */
const STATUSES = { kept: "Not sent", sent: "Sent", failed: "Failed" };
const SIGN_IN_LINK = /https?:\/\/[\w.:-]+\/auth\/v1\/verify\?\S+/;

/** @param {Props & { confirmsEmail: boolean, onChange: () => void }} props */
export function Users({ client, version, confirmsEmail, onChange }) {
  const table = "auth.users";
  /** @param {import("./Browser.jsx").View} view */
  const tools = ({ act }) => (
    <label className="data-option">
      <input
        type="checkbox"
        defaultChecked={confirmsEmail}
        onChange={({ target }) =>
          act(client.send("PUT", "/sign-in", {}, { confirms_email: target.checked })).then(onChange)
        }
      />
      New users confirm their address by mail, which needs a mail server in Settings
    </label>
  );
  return (
    <Browser
      client={client}
      name={table}
      version={version}
      tools={tools}
      empty="Nobody has signed up yet."
    >
      {({ rows, act }) => (
        <ul className="list">
          {rows.map(({ key, cells: [id, email, joined, seen, confirmed, anonymous] }) => (
            <li key={id} data-testid="user-row">
              <div>
                <h4>{email ?? (anonymous === "true" ? "Anonymous" : "No address")}</h4>
                <p>
                  Joined {timeOf(joined)} · Last signed in: {timeOf(seen)} · <code>{id}</code>
                </p>
              </div>
              {email && !confirmed && <span className="badge">Not confirmed</span>}
              <IconButton
                icon={Trash2}
                label={`Delete ${email ?? id}`}
                onClick={() =>
                  confirm(
                    `Delete ${email ?? "this user"}, and the rows that go with that account? It cannot be undone.`,
                  ) && act(client.send("DELETE", "/rows", { table }, { key }))
                }
              />
            </li>
          ))}
        </ul>
      )}
    </Browser>
  );
}

/** @param {Props} props */
export function Files({ client, version }) {
  const table = "storage.objects";
  return (
    <Browser client={client} name={table} version={version} empty="No file has been uploaded.">
      {({ rows, act }) => (
        <ul className="list">
          {rows.map(({ key, cells: [id, bucket, path, , added, size] }) => (
            <li key={id} data-testid="file-row">
              <div>
                <h4>{path}</h4>
                <p>
                  {bucket} · {sizeOf(Number(/"size": (\d+)/.exec(size ?? "")?.[1] ?? 0))} ·{" "}
                  {timeOf(added)}
                </p>
              </div>
              <IconButton
                icon={Download}
                label={`Download ${path}`}
                onClick={() =>
                  act(download(client.url("/file", { id: key }), `${path?.split("/").at(-1)}`))
                }
              />
              <IconButton
                icon={Trash2}
                label={`Delete ${path}`}
                onClick={() =>
                  confirm(`Delete ${path}? It cannot be undone.`) &&
                  act(client.send("DELETE", "/rows", { table }, { key }))
                }
              />
            </li>
          ))}
        </ul>
      )}
    </Browser>
  );
}

/** @param {Props & { origin: string }} props `origin` is the reader's own preview. */
export function Outbox({ client, version, origin }) {
  const empty =
    client.side === "preview"
      ? "No mail yet. The preview sends none: what it would send is kept here."
      : "No mail yet. It is sent once a mail server is set in Settings, and kept here either way.";
  return (
    <Browser client={client} name="slopweb.outbox" version={version} newestFirst empty={empty}>
      {({ rows }) => (
        <ul className="list">
          {rows.map(({ cells: [id, sent, recipient, subject, body, html, status, failure] }) => {
            const text = (body || wordsOf(`${html}`)).replaceAll(STORED_ORIGIN, origin);
            const link = SIGN_IN_LINK.exec(text)?.[0];
            return (
              <li key={id} data-testid="mail-row">
                <div>
                  <h4>{subject}</h4>
                  <p>
                    To {recipient} · {timeOf(sent)}
                  </p>
                  <pre>{text}</pre>
                  <Problem error={failure ?? ""} />
                </div>
                <span className={status === "sent" ? "badge good" : "badge"}>
                  {STATUSES[`${status}`] ?? "Not known yet"}
                </span>
                {link && (
                  <a className="button" href={link} target="_blank" rel="noreferrer">
                    Open its link
                  </a>
                )}
              </li>
            );
          })}
        </ul>
      )}
    </Browser>
  );
}

/**
 * Returns a mail's words and links. A parsed document loads nothing, and runs nothing.
 * @param {string} html
 */
function wordsOf(html) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  for (const hidden of body.querySelectorAll("style, script")) hidden.remove();
  for (const link of body.querySelectorAll("a[href]"))
    link.append(` ${link.getAttribute("href")} `);
  for (const block of body.querySelectorAll("p, div, br, li, tr, h1, h2, h3")) block.after("\n");
  return body.textContent
    .replace(/[^\S\n]+/g, " ")
    .replace(/\s*\n\s*/g, "\n")
    .trim();
}

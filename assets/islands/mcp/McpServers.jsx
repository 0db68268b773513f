// The MCP servers on the settings page.
import { Plus } from "lucide-react";
import { useState } from "react";
import { useData } from "../data/client.js";
import { Problem } from "../data/parts.jsx";
import { Confirm } from "../dialogs.jsx";
import { send } from "../secrets/client.js";
import { useAction } from "../useAction.js";
import { countTools, SERVERS_URL } from "./client.js";
import { ServerForm } from "./ServerForm.jsx";

/** @typedef {import("./client.js").Server} Server */

export function McpServers() {
  const [reply, reload] = useData(SERVERS_URL, "");
  const [editing, setEditing] = useState(/** @type {string | null} */ (null));
  /** @type {Server[]} */
  const servers = reply?.servers ?? [];

  /** @param {Server} [server] */
  const form = (server) => (
    <ServerForm
      key={server?.id}
      server={server}
      isOwner={reply.is_owner}
      onClose={() => {
        setEditing(null);
        reload();
      }}
    />
  );
  return (
    <section>
      <h2>MCP servers</h2>
      <p>
        They give the builder more tools, such as your docs or your tracker. Choose a project’s with
        the plug in its top bar.
      </p>
      <Problem error={reply?.error} />
      {servers.map((server) =>
        editing === server.id ? (
          form(server)
        ) : (
          <Row
            key={server.id}
            server={server}
            onEdit={() => setEditing(server.id)}
            {...{ reload }}
          />
        ),
      )}
      {editing === "" && form()}
      {editing !== "" && reply?.servers && (
        <button type="button" className="button" onClick={() => setEditing("")}>
          <Plus size={16} aria-hidden /> Add an MCP server
        </button>
      )}
    </section>
  );
}

/** @param {{ server: Server, onEdit: () => void, reload: () => void }} props */
function Row({ server, onEdit, reload }) {
  const { id, name, shown, is_own, is_shared, tools } = server;
  const { isBusy, error, act } = useAction();
  const [isFresh, setFresh] = useState(false);

  async function refresh() {
    setFresh(Boolean(await act(() => send("PUT", SERVERS_URL, { id, name, is_shared }))));
    reload();
  }
  const remove = () => act(() => send("DELETE", `${SERVERS_URL}/${id}`)).then(reload);
  const state = isBusy ? "Connecting…" : isFresh && "Up to date";
  return (
    <article className="model" data-testid="mcp-server">
      <div>
        <h3>{name}</h3>
        <p aria-live="polite">
          {[shown, countTools(tools.length), state].filter(Boolean).join(" · ")}
        </p>
        <Problem error={error} />
      </div>
      {is_shared && <span className="badge">For the whole team</span>}
      {is_own && (
        <>
          <button type="button" className="button quiet" disabled={isBusy} onClick={refresh}>
            Refresh
          </button>
          <Confirm question={`Remove ${name}, from every project too?`} onConfirm={remove}>
            Remove
          </Confirm>
          <button type="button" className="button" aria-label={`Edit ${name}`} onClick={onEdit}>
            Edit
          </button>
        </>
      )}
    </article>
  );
}

// The form that adds or changes an MCP server. What was saved never comes back to it.
import { useState } from "react";
import { send, UNREMEMBERED } from "../secrets/client.js";
import { fieldsOf, useAction } from "../useAction.js";
import { SERVERS_URL } from "./client.js";

/** @param {{ server?: import("./client.js").Server, isOwner: boolean, onClose: () => void }} props */
export function ServerForm({ server, isOwner, onClose }) {
  const { isBusy, error, act } = useAction();
  const [address, setAddress] = useState("");
  const typed = address.trim();
  const isCommand = isOwner && typed.length > 7 && !/^[a-z]+:\/\//i.test(typed);

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function save(event) {
    const { is_shared, ...fields } = fieldsOf(event);
    const form = { ...fields, id: server?.id, is_shared: Boolean(is_shared) };
    if (await act(() => send("PUT", SERVERS_URL, form))) onClose();
  }

  return (
    <form className="plain-form mail-form mcp-form" data-testid="mcp-form" onSubmit={save}>
      <fieldset disabled={isBusy}>
        <label>
          Name
          <input name="name" required defaultValue={server?.name} placeholder="docs" />
        </label>
        <label>
          {isOwner ? "URL or command" : "URL"}
          <input
            name="address"
            required={!server}
            autoComplete="off"
            spellCheck={false}
            placeholder={server ? `Saved: ${server.shown}` : "https://example.com/mcp"}
            onChange={({ target }) => setAddress(target.value)}
          />
          {isCommand && <small>It runs on this server, with slopweb’s own rights.</small>}
          {server && <small>A new one needs its keys again.</small>}
        </label>
        {!isCommand && (typed || !server) && (
          <label>
            Token, if it needs one
            <input name="token" {...UNREMEMBERED} />
          </label>
        )}
        {(typed || !server) && (
          <label>
            {isCommand ? "Variables" : "Other headers"}, one a line
            <textarea
              name="settings"
              rows={2}
              autoComplete="off"
              spellCheck={false}
              placeholder={isCommand ? "API_KEY=…" : "X-Api-Key: …"}
            />
          </label>
        )}
      </fieldset>
      {isOwner && (
        <label className="check">
          <input type="checkbox" name="is_shared" defaultChecked={server?.is_shared} />
          Let every member use it, with these keys
        </label>
      )}
      {error && <p role="alert">{error}</p>}
      <div className="actions">
        <button type="submit" className="button primary" disabled={isBusy}>
          {isBusy ? "Connecting…" : "Connect and save"}
        </button>
        <button type="button" className="button quiet" onClick={onClose}>
          Cancel
        </button>
      </div>
    </form>
  );
}

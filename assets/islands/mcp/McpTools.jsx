// The top bar's button for a project's MCP tools, and its dialog. It shows once there is a server.
import { Plug } from "lucide-react";
import { useRef, useState } from "react";
import { useData } from "../data/client.js";
import { IconButton, Problem } from "../data/parts.jsx";
import { Dialog } from "../dialogs.jsx";
import { send } from "../secrets/client.js";
import { emit } from "../signals.js";
import { countTools } from "./client.js";

/** @typedef {import("./client.js").Server} Server */

/** @param {{ project: string }} props */
export function McpTools({ project }) {
  return project ? <ProjectTools key={project} url={`/api/projects/${project}/mcp`} /> : null;
}

/** @param {{ url: string }} props */
function ProjectTools({ url }) {
  const [reply, reload] = useData(url, "");
  /** @type {Server[]} */
  const servers = reply?.servers ?? [];
  if (!servers.length) return null;

  function open() {
    reload();
    emit("dialog", "mcp");
  }
  return (
    <>
      <IconButton icon={Plug} label="MCP tools" data-testid="mcp-button" onClick={open} />
      <Dialog name="mcp" heading="MCP tools">
        <section className="mcp-tools">
          <p>
            The builder gets these from the next prompt on, whichever editor sends it. Choose few:
            each one makes every request longer.
          </p>
          {servers.map((server) => (
            <Choice key={server.id} {...{ server, url }} />
          ))}
        </section>
      </Dialog>
    </>
  );
}

/** @param {{ server: Server, url: string }} props */
function Choice({ server, url }) {
  const all = server.tools.map((tool) => tool.name);
  const [clicked, setClicked] = useState(/** @type {string[] | null} */ (null));
  const [error, setError] = useState("");
  const saving = useRef(Promise.resolve());
  const chosen = clicked ?? server.tools.filter((tool) => tool.is_chosen).map((tool) => tool.name);

  /** @param {string[]} tools Quick clicks are saved in their order. */
  function choose(tools) {
    setClicked(tools);
    saving.current = saving.current.then(async () => {
      const reply = await send("PUT", url, { server: server.id, tools });
      setError(reply.error ?? "");
      if (reply.error) setClicked(chosen);
    });
  }

  /** @param {string} name */
  const toggled = (name) =>
    chosen.includes(name) ? chosen.filter((one) => one !== name) : [...chosen, name];

  return (
    <fieldset>
      <legend>
        <b>{server.name}</b>
        <small>
          {chosen.length} of {countTools(all.length)}
        </small>
        <button
          type="button"
          className="button quiet"
          onClick={() => choose(chosen.length ? [] : all)}
        >
          {chosen.length ? "Choose none" : "Choose all"}
        </button>
      </legend>
      <Problem error={error} />
      {server.tools.map(({ name, description, is_read_only }) => (
        <label key={name} data-testid="mcp-tool">
          <input
            type="checkbox"
            checked={chosen.includes(name)}
            onChange={() => choose(toggled(name))}
          />
          <span>
            {name} <small title={description}>{description}</small>
          </span>
          <span className="badge">{is_read_only ? "Read-only" : "Asks first"}</span>
        </label>
      ))}
    </fieldset>
  );
}

// The secrets of the app's functions. Their values can be set here, and never read.
import { Trash2 } from "lucide-react";
import { useRef } from "react";
import { secretsUrl, send, UNREMEMBERED } from "../secrets/client.js";
import { fieldsOf, useAction } from "../useAction.js";
import { timeOf, useData } from "./client.js";
import { IconButton, Problem, Waiting } from "./parts.jsx";

/** @param {{ project: string, side: string, version: string }} props */
export function Secrets({ project, side, version }) {
  const url = secretsUrl(project);
  const [overview, reload] = useData(url, version);
  const { isBusy, error, act } = useAction();
  const form = useRef(/** @type {any} */ (null));
  if (!overview) return <Waiting />;

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function save(event) {
    const { secret: name, value, both } = fieldsOf(event);
    if (await act(() => send("PUT", url, { name, value, only: both ? null : side }))) {
      form.current.reset();
    }
    reload();
  }

  /** @param {string} name */
  function begin(name) {
    form.current.secret.value = name;
    form.current.value.focus();
  }

  /** @param {string} name */
  function remove(name) {
    if (confirm(`Delete the ${side} value of ${name}? It cannot be undone.`)) {
      act(() => send("DELETE", url, { name, only: side })).then(reload);
    }
  }

  /** @type {[string, Record<string, number>][]} */
  const secrets = Object.entries(overview.secrets ?? {});
  return (
    <div className="data-page">
      <p className="data-note">
        Only the app’s functions get these. A copy, a remix and an export do not have them.
      </p>
      <form ref={form} className="plain-form data-tools" onSubmit={save}>
        <div className="actions">
          <input name="secret" required aria-label="Name" placeholder="NAME" autoComplete="off" />
          <input name="value" required aria-label="Value" placeholder="Value" {...UNREMEMBERED} />
          <button type="submit" className="button" disabled={isBusy}>
            Save
          </button>
        </div>
        {overview.sides?.length > 1 && (
          <label className="data-option">
            <input type="checkbox" name="both" defaultChecked={side === "preview"} />
            For the {side === "preview" ? "published app" : "preview"} too
          </label>
        )}
      </form>
      <Problem error={error || overview.error} />
      <ul className="list">
        {secrets.map(([name, { [side]: setAt }]) => (
          <li key={name} data-testid="secret-row">
            <div>
              <h4>{name}</h4>
              <p>{setAt ? `Set ${timeOf(setAt)}` : "Not set"}</p>
            </div>
            <button type="button" className="button quiet" onClick={() => begin(name)}>
              {setAt ? "Replace" : "Set"}
            </button>
            {setAt && (
              <IconButton icon={Trash2} label={`Delete ${name}`} onClick={() => remove(name)} />
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}

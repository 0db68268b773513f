// Names the variables that an app reads and nothing sets, over its preview, and takes their values.
import { X } from "lucide-react";
import { request } from "./api.js";
import { useData } from "./data/client.js";
import { IconButton, Problem } from "./data/parts.jsx";
import { useStored } from "./stored.js";
import { fieldsOf, useAction } from "./useAction.js";
import { useSettled } from "./useSettled.js";

/** @param {{ project: string, version: string }} props */
export function Variables({ project, version }) {
  const url = `/api/projects/${project}/variables`;
  const [reply, reload] = useData(url, useSettled(version));
  const [dismissed, dismiss] = /** @type {[string, (names: string) => void]} */ (
    useStored(`slopweb.unset-variables.${project}`)
  );
  const { error, isBusy, act } = useAction();
  const unset = /** @type {string[]} */ (reply?.unset ?? []);
  if (unset.every((name) => dismissed.split(" ").includes(name))) return null;

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function save(event) {
    const given = Object.entries(fieldsOf(event)).filter(([, value]) => value.trim());
    const body = JSON.stringify({
      values: Object.fromEntries(given.map(([name, value]) => [name, value.trim()])),
    });
    if (given.length && (await act(() => request(url, { method: "PUT", body })))) reload();
  }

  return (
    <div className="old-version variables" data-testid="unset-variables">
      <details>
        <summary>The app reads what is not set: {unset.join(", ")}</summary>
        <form onSubmit={save}>
          {unset.map((name) => (
            <label key={name}>
              <code>{name}</code>
              <input name={name} autoComplete="off" spellCheck={false} />
            </label>
          ))}
          <p>
            They go into the app's .env, and anyone who opens the app can read them. Keep private
            keys under Data, as secrets.
          </p>
          <Problem error={error} />
          <button type="submit" className="button primary" disabled={isBusy}>
            Save
          </button>
        </form>
      </details>
      <IconButton icon={X} label="Leave them unset" onClick={() => dismiss(unset.join(" "))} />
    </div>
  );
}

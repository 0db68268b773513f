// Who gets into a site. A typed password goes straight to the server, and never comes back.
import { useState } from "react";
import { Problem } from "../data/parts.jsx";
import { UNREMEMBERED } from "../secrets/client.js";
import { useChange } from "./client.js";

const AUDIENCES = {
  public: "Anyone",
  members: "The project’s members",
  password: "Anyone with a password",
};

/** @param {import("./client.js").Props} props */
export function Audience({ site, ...props }) {
  const { isBusy, error, change } = useChange(props);
  const [audience, setAudience] = useState(/** @type {string} */ (site.audience));
  const [password, setPassword] = useState("");
  const [webhooks, setWebhooks] = useState(site.webhooks);
  const newPassword = (audience === "password" && password) || undefined;
  const isChanged =
    audience !== site.audience || newPassword || `${webhooks}` !== `${site.webhooks}`;
  const functions = [...new Set([...site.open_functions, ...site.webhooks])];

  /** @param {import("react").SyntheticEvent} event */
  async function save(event) {
    event.preventDefault();
    if (await change("PATCH", "", { audience, password: newPassword, webhooks })) setPassword("");
  }
  /** @type {(name: string, isOpen: boolean) => void} */
  const setOpen = (name, isOpen) =>
    setWebhooks(isOpen ? [...webhooks, name].sort() : webhooks.filter((one) => one !== name));

  return (
    <section>
      <h3>Who can open it</h3>
      <p>This covers the app’s backend too.</p>
      <form onSubmit={save}>
        <div className="inline site-row">
          <select
            aria-label="Who can open it"
            data-testid="site-audience"
            value={audience}
            onChange={({ target }) => setAudience(target.value)}
          >
            {Object.entries(AUDIENCES).map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
          {audience === "password" && (
            <input
              aria-label="Password"
              data-testid="site-password"
              placeholder={site.audience === "password" ? "A new password" : "Password"}
              value={password}
              onChange={({ target }) => setPassword(target.value)}
              {...UNREMEMBERED}
            />
          )}
          <button type="submit" className="button" disabled={isBusy || !isChanged}>
            Apply
          </button>
        </div>
        {newPassword && site.audience === "password" && (
          <p>Everyone who has entered the old password will be asked for this one.</p>
        )}
        {audience !== "public" &&
          functions.map((name) => (
            <label key={name} className="option">
              <input
                type="checkbox"
                checked={webhooks.includes(name)}
                onChange={({ target }) => setOpen(name, target.checked)}
              />
              <span>
                Let anyone call <code>{name}</code>
                <small>A webhook needs that. The function must then check who calls.</small>
              </span>
            </label>
          ))}
      </form>
      <Problem error={error} />
    </section>
  );
}

// The form that names a remote. A typed token goes straight to the server, and never comes back.
import { LoaderCircle } from "lucide-react";
import { useState } from "react";
import { Problem } from "../data/parts.jsx";
import { LinkField } from "../dialogs.jsx";
import { send, UNREMEMBERED } from "../secrets/client.js";
import { fieldsOf } from "../useAction.js";

/** @typedef {{ error?: string, deploy_key?: string }} Refusal */

/**
 * @param {object} props
 * @param {string} props.method
 * @param {string} props.url Where the form goes.
 * @param {string} props.action
 * @param {string} props.doing
 * @param {string} [props.fixed] The remote's address, if only its credentials can change.
 * @param {(reply: any) => void} props.onDone
 */
export function RemoteForm({ method, url, action, doing, fixed, onDone }) {
  const [address, setAddress] = useState(fixed ?? "");
  const [isBusy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState(/** @type {Refusal} */ ({}));

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function submit(event) {
    const [fields, form] = [fieldsOf(event), event.currentTarget];
    setBusy(true);
    const reply = await send(method, url, { ...fields, url: address });
    setBusy(false);
    setRefusal(reply.error ? reply : {});
    if (reply.error) return;
    form.reset();
    setAddress(fixed ?? "");
    onDone(reply);
  }

  const isHttp = /^\s*https?:/i.test(address);
  return (
    <form className="plain-form git-form" onSubmit={submit}>
      {!fixed && (
        <label className="wide">
          Repository
          <input
            required
            value={address}
            placeholder="https://host/you/app.git or git@host:you/app.git"
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            data-testid="git-url"
            onChange={({ target }) => {
              setAddress(target.value);
              setRefusal({});
            }}
          />
        </label>
      )}
      {isHttp && (
        <>
          <label>
            Access token
            <input name="token" data-testid="git-token" {...UNREMEMBERED} />
          </label>
          <label>
            User
            <input name="user" placeholder="Optional" autoComplete="off" />
          </label>
        </>
      )}
      {!fixed && address && (
        <label className="wide">
          Branch
          <input name="branch" placeholder="The default branch" autoComplete="off" />
        </label>
      )}
      {refusal.deploy_key ? (
        <div className="wide git-key" role="status">
          <p>{refusal.error}</p>
          <LinkField url={refusal.deploy_key} label="Deploy key" testId="git-deploy-key" isNew>
            {null}
          </LinkField>
        </div>
      ) : (
        <Problem error={refusal.error} />
      )}
      <div className="actions wide">
        <button type="submit" className="button" data-testid="git-submit" disabled={isBusy}>
          {isBusy && <LoaderCircle size={14} className="spinner" aria-hidden />}
          {isBusy ? doing : action}
        </button>
      </div>
    </form>
  );
}

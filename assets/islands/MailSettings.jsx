// The mail server's form, on the settings page.
import { Plus } from "lucide-react";
import { useState } from "react";
import { useData } from "./data/client.js";
import { send, UNREMEMBERED } from "./secrets/client.js";
import { fieldsOf, useAction } from "./useAction.js";

const URL = "/api/mail";

export function MailSettings() {
  const [saved, reload] = useData(URL, "");
  const [done, setDone] = useState("");
  const { isBusy, error, act } = useAction();
  const [isAdding, setAdding] = useState(false);
  if (!saved) return null;
  if (saved.is_set === false && !isAdding) {
    return (
      <button type="button" className="button" onClick={() => setAdding(true)}>
        <Plus size={16} aria-hidden /> Add a mail server
      </button>
    );
  }

  /** @type {(step: () => Promise<any>, said: (reply: any) => string) => Promise<void>} */
  async function run(step, said) {
    setDone("");
    const reply = await act(step);
    if (reply) setDone(said(reply));
    reload();
  }

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  function save(event) {
    const fields = fieldsOf(event);
    event.currentTarget.password.value = "";
    run(
      () => send("PUT", URL, fields),
      () => "Saved.",
    );
  }

  /** @param {import("react").MouseEvent<HTMLButtonElement>} event It tries what is typed. */
  function test({ currentTarget: { form } }) {
    const fields = Object.fromEntries(new FormData(form ?? undefined));
    const tryIt = async () => {
      const reply = saved.is_saved ? await send("PUT", URL, fields) : {};
      return reply.error ? reply : send("POST", `${URL}/test`);
    };
    run(tryIt, ({ to }) => `A mail went to ${to}.`);
  }

  const remove = () =>
    run(
      () => send("DELETE", URL),
      () => "Removed.",
    );
  const isFixed = saved.is_set && !saved.is_saved;
  return (
    <form
      className="plain-form mail-form"
      data-testid="mail-form"
      onSubmit={save}
      key={saved.is_set}
    >
      <fieldset disabled={isFixed}>
        <label>
          Server
          <input
            name="address"
            required
            defaultValue={saved.address}
            placeholder="smtps://mail.example.com"
          />
          <small>smtps:// for port 465, smtp+starttls:// for 587, smtp:// without TLS</small>
        </label>
        <label>
          Sender
          <input
            name="sender"
            required
            defaultValue={saved.sender}
            placeholder="apps@example.com"
          />
        </label>
        <label>
          User
          <input name="user" autoComplete="off" defaultValue={saved.user} />
        </label>
        <label>
          Password
          <input name="password" placeholder={saved.user ? "Saved" : ""} {...UNREMEMBERED} />
        </label>
      </fieldset>
      {(error || saved.error) && <p role="alert">{error || saved.error}</p>}
      <div className="actions">
        {isFixed ? (
          <span className="badge">From the environment</span>
        ) : (
          <button type="submit" className="button" disabled={isBusy}>
            Use this server
          </button>
        )}
        {saved.is_set && (
          <button type="button" className="button" disabled={isBusy} onClick={test}>
            {isFixed ? "Send a trial mail" : "Save, and send a trial mail"}
          </button>
        )}
        {saved.is_saved && (
          <button type="button" className="button quiet" disabled={isBusy} onClick={remove}>
            Stop sending
          </button>
        )}
        <small aria-live="polite">{done}</small>
      </div>
    </form>
  );
}

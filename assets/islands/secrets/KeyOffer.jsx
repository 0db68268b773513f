// Offers to keep a key that is in the prompt box as a secret, before the model can get it.
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { useAction } from "../useAction.js";
import { openProject, secretsUrl, send } from "./client.js";

/** The shapes of keys, each with the name that it usually has. */
const SHAPES = {
  ANTHROPIC_API_KEY: /sk-ant-[\w-]{16,}/,
  OPENAI_API_KEY: /sk-[\w-]{16,}/,
  STRIPE_SECRET_KEY: /[rs]k_(live|test)_\w{16,}/,
  STRIPE_WEBHOOK_SECRET: /whsec_[\w+/=]{16,}/,
  RESEND_API_KEY: /re_[A-Za-z0-9]{6,12}_[A-Za-z0-9]{20,}/,
  GITHUB_TOKEN: /(gh[opsur]|github_pat)_\w{16,}/,
  GOOGLE_API_KEY: /AIza[\w-]{30,}/,
  SLACK_TOKEN: /xox[abeprs]-[\w-]{16,}/,
  SENDGRID_API_KEY: /SG\.[\w-]{16,}\.[\w-]{16,}/,
  API_KEY: /(xai-|glpat-|gsk_|hf_|npm_)[\w-]{20,}/,
};
const NAMED =
  /\b([A-Z][A-Z0-9_]{0,50}(?:KEY|SECRET|TOKEN|PASSWORD))\s*[=:]\s*["']?([\w+/=.-]{12,})/;

/** @param {string} text */
function keyIn(text) {
  const named = NAMED.exec(text);
  if (named && /\d/.test(named[2])) return { name: named[1], value: named[2].replace(/\.$/, "") };
  for (const [name, shape] of Object.entries(SHAPES)) {
    const found = new RegExp(`(?<![\\w-])${shape.source}`).exec(text);
    if (found) return { name, value: found[0] };
  }
  return undefined;
}

/** @param {{ draft: string, setDraft: (text: string) => void }} props */
export function KeyOffer({ draft, setDraft }) {
  const [typed, setTyped] = useState("");
  const { isBusy, error, act } = useAction();
  const key = keyIn(draft);
  if (!key) return null;

  const [project, name] = [openProject(), typed || key.name];
  const keep = async () => {
    if (await act(() => send("PUT", secretsUrl(project), { name, value: key.value }))) {
      setDraft(draft.replaceAll(key.value, `(kept as the secret ${name})`));
      setTyped("");
    }
  };
  const leaveOut = () => setDraft(draft.replaceAll(key.value, "(ask me for it as a secret)"));
  return (
    <div className="key-offer plain-form" role="status" data-testid="key-offer">
      <p>
        <KeyRound size={15} aria-hidden /> That looks like a key. As a secret, it stays out of the
        chat and the model.
      </p>
      {error && <p role="alert">{error}</p>}
      <div className="actions">
        {project && (
          <input
            aria-label="The secret's name"
            value={name}
            onChange={({ target }) => setTyped(target.value)}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          />
        )}
        <button
          type="button"
          className="button"
          disabled={isBusy}
          onClick={project ? keep : leaveOut}
        >
          {project ? "Keep as a secret" : "Take it out, and be asked for it"}
        </button>
      </div>
    </div>
  );
}

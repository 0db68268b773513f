// Adds or edits a model. The key goes from its field to the server, and never comes back.
import { CircleCheck, LoaderCircle, TriangleAlert } from "lucide-react";
import { useEffect, useId, useRef, useState } from "react";
import { useSignal } from "./signals.js";

const PROTOCOLS = {
  responses: "Responses",
  chat: "Chat Completions",
  anthropic: "Anthropic Messages",
};
const WAITING = {
  list: "Asking the server for its models…",
  test: "Waiting for the model…",
  save: "Saving…",
  remove: "Removing…",
};

const defaults = ({ name, base_url, model, protocols }) => ({
  preset: name,
  base_url,
  model,
  protocol: protocols[0],
  key: "",
  effort: "",
  context_tokens: "",
  max_output_tokens: "",
});
const SIZES = ["context_tokens", "max_output_tokens"];

export function ModelForm({ presets, initial, keyed, onAct, onCancel }) {
  const [form, setForm] = useState({ ...defaults(presets[0]), ...initial });
  const [listed, setListed] = useState(null);
  const [busy, setBusy] = useState(null);
  const [verdict, setVerdict] = useState(null);
  const element = useRef(null);
  const preset = presets.find(({ name }) => name === form.preset) ?? presets.at(-1);
  const forImages = form.protocol === "images";

  useEffect(() => {
    element.current.scrollIntoView({ block: "nearest" });
    element.current.elements[0].focus({ preventScroll: true });
  }, []);
  useSignal("form", ({ action, message, failed, models }) => {
    if (action !== busy) return;
    setBusy(null);
    setVerdict(message ? { message, failed } : null);
    if (models) setListed(new Map(models));
  });

  function change(fields) {
    if ("base_url" in fields) setListed(null);
    const next = { ...form, ...fields };
    // The sizes that were saved are those of the model that was saved.
    const isSame = next.model.trim() === initial.model;
    if (form.id && isSame !== (form.model.trim() === initial.model)) {
      for (const name of SIZES.filter((name) => form[name] === (isSame ? "" : initial[name]))) {
        next[name] = isSame ? initial[name] : "";
      }
    }
    setForm(next);
    setBusy(null);
    setVerdict(null);
  }

  function act(action) {
    setBusy(action);
    setVerdict(null);
    const size = form.context_tokens || listed?.get(form.model.trim()) || "";
    onAct(action, { ...form, context_tokens: String(size) });
  }

  function remove() {
    const question = `Remove ${initial.model || "this model"} and its key? Projects that use it will ask for another.`;
    if (confirm(question)) act("remove");
  }

  const bound = (name) => ({
    name,
    value: form[name],
    onChange: (event) => change({ [name]: event.target.value.toWellFormed() }),
    autoComplete: "off",
    spellCheck: false,
  });
  const hasKey = keyed.includes(form.base_url.trim().replace(/\/$/, ""));
  const assumed = listed?.get(form.model.trim()) || preset.context_tokens;

  return (
    <form
      ref={element}
      className="model-form"
      data-testid={forImages ? "image-form" : "model-form"}
      onSubmit={(event) => (event.preventDefault(), act("save"))}
    >
      <Field label="Provider" hint={preset.hint}>
        <select
          {...bound("preset")}
          onChange={({ target }) =>
            change({ ...defaults(presets[target.selectedIndex]), key: form.key })
          }
        >
          {presets.map(({ name, title }) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
      </Field>
      <Field label="API key" hint="It stays on the server, in a file that only you can read.">
        <input
          {...bound("key")}
          type="password"
          autoComplete="new-password"
          placeholder={
            hasKey
              ? "Leave empty to keep the key"
              : preset.needs_key
                ? ""
                : "If the server needs one"
          }
        />
      </Field>
      <Field label="Base URL">
        <input {...bound("base_url")} inputMode="url" placeholder="https://example.com/v1" />
      </Field>
      {!forImages && (
        <Field label="Protocol">
          <select {...bound("protocol")}>
            {[...new Set([...preset.protocols, form.protocol])].map((name) => (
              <option key={name} value={name}>
                {PROTOCOLS[name]}
              </option>
            ))}
          </select>
        </Field>
      )}
      <Field label="Model">
        <input {...bound("model")} placeholder="Type a name, or choose one" />
      </Field>
      <div className="beside">
        {listed?.size ? (
          <select
            aria-label="Choose from the server's list"
            value={listed.has(form.model) ? form.model : ""}
            onChange={({ target }) => change({ model: target.value, context_tokens: "" })}
          >
            <option value="" disabled>
              Choose from {listed.size}…
            </option>
            {[...listed.keys()].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        ) : (
          <button type="button" className="button" onClick={() => act("list")}>
            List models
          </button>
        )}
      </div>
      {!forImages && (
        <>
          <Field label="Reasoning effort">
            <select {...bound("effort")}>
              <option value="">Default</option>
              {[...new Set([...preset.efforts, form.effort])].filter(Boolean).map((effort) => (
                <option key={effort}>{effort}</option>
              ))}
            </select>
          </Field>
          <Field label="Context size" hint="In tokens. Near it, old turns are summarised.">
            <input
              {...bound("context_tokens")}
              inputMode="numeric"
              placeholder={
                assumed ? assumed.toLocaleString("en") : "Until the server says it is full"
              }
            />
          </Field>
          <Field label="Output limit" hint="In tokens, for one reply with its thinking.">
            <input {...bound("max_output_tokens")} inputMode="numeric" placeholder="Automatic" />
          </Field>
        </>
      )}

      <div role="status">
        {busy && <Verdict icon={LoaderCircle} className="spinner" message={WAITING[busy]} />}
        {verdict && (
          <Verdict
            icon={verdict.failed ? TriangleAlert : CircleCheck}
            className={verdict.failed ? "bad" : "good"}
            message={verdict.message}
          />
        )}
      </div>
      <footer>
        <button className="button primary">Save</button>
        <button type="button" className="button" onClick={() => act("test")}>
          {forImages ? "Generate a test image" : "Test connection"}
        </button>
        <button type="button" className="button quiet" onClick={() => onCancel()}>
          Cancel
        </button>
        {form.id && (
          <button type="button" className="button quiet bad" onClick={remove}>
            Remove
          </button>
        )}
      </footer>
    </form>
  );
}

function Field({ label, hint, children: { type: Control, props } }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <Control id={id} aria-describedby={hint ? `${id}-hint` : undefined} {...props} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

function Verdict({ icon: Icon, className, message }) {
  return (
    <p className="verdict">
      <Icon size={16} className={className} aria-hidden />
      {message.replace("\n\n", "\n")}
    </p>
  );
}

// The models' prices, which the server's owner can type in place of the list's.
import { useState } from "react";
import { useData } from "../data/client.js";
import { send } from "../secrets/client.js";
import { fieldsOf, useAction } from "../useAction.js";

const URL = "/api/prices";
const FOR_CHAT = {
  input: "Input",
  output: "Output",
  cached: "Cache read",
  cache_written: "Cache write",
};
const FOR_PICTURES = { input: "Input", output: "Output", picture: "Or one picture" };

/** @typedef {Record<string, string>} Amounts */
/** @typedef {{ key: string, name: string, address: string, makes_pictures: boolean, typed: Amounts | null, listed: Amounts | null }} Model */

/** @param {{ version: string }} props */
export function Prices({ version }) {
  const [reply, reload] = useData(URL, version);
  const [editing, setEditing] = useState("");
  /** @type {Model[]} */
  const models = reply?.models ?? [];

  function close() {
    setEditing("");
    reload();
  }

  if (models.length === 0) return null;
  return (
    <div className="figures prices">
      <h3>Prices</h3>
      <p>For a million tokens. Where a provider says what a call cost, that counts instead.</p>
      {models.map((model) => (
        <article key={model.key} data-testid="price-row">
          <div>
            <h4 title={model.address}>{model.name}</h4>
            <p>{summary(model)}</p>
          </div>
          {editing === model.key ? (
            <PriceForm model={model} onClose={close} />
          ) : (
            <button
              type="button"
              className="button"
              aria-label={`Set prices of ${model.name}`}
              onClick={() => setEditing(model.key)}
            >
              Set prices
            </button>
          )}
        </article>
      ))}
    </div>
  );
}

/** @param {Model} model */
function summary({ typed, listed }) {
  const prices = typed ?? listed;
  if (!prices) return "Unknown. For a model on your own computer, set 0.";
  const amounts = prices.picture
    ? `$${prices.picture} a picture`
    : `$${prices.input} in, $${prices.output ?? 0} out`;
  return `${amounts} · ${typed ? "Your prices" : "From the price list"}`;
}

/** @param {{ model: Model, onClose: () => void }} props */
function PriceForm({ model, onClose }) {
  const { isBusy, error, act } = useAction();

  /** @param {Amounts} prices */
  async function save(prices) {
    if (await act(() => send("PUT", URL, { model: model.key, prices }))) onClose();
  }

  return (
    <form className="plain-form" onSubmit={(event) => save(fieldsOf(event))}>
      <fieldset>
        {Object.entries(model.makes_pictures ? FOR_PICTURES : FOR_CHAT).map(([kind, label]) => (
          <label key={kind}>
            {label}
            <input
              name={kind}
              inputMode="decimal"
              autoComplete="off"
              ref={kind === "input" ? focus : undefined}
              defaultValue={(model.typed ?? model.listed)?.[kind]}
              placeholder={kind.startsWith("cache") ? "As input" : ""}
            />
          </label>
        ))}
      </fieldset>
      {error && <p role="alert">{error}</p>}
      <div className="actions">
        <button type="submit" className="button primary" disabled={isBusy}>
          Use these prices
        </button>
        <button type="button" className="button quiet" onClick={onClose}>
          Cancel
        </button>
        {model.typed && (
          <button type="button" className="button quiet" onClick={() => save({})}>
            {model.listed ? "Use the price list" : "Forget them"}
          </button>
        )}
      </div>
    </form>
  );
}

/** @param {HTMLInputElement | null} input */
function focus(input) {
  input?.focus();
}

// The card on which a waiting turn asks for a secret.
import { useData } from "../data/client.js";
import { fieldsOf, useAction } from "../useAction.js";
import { openProject, secretsUrl, send, UNREMEMBERED } from "./client.js";

/** @param {{ name: string }} props */
export function SecretCard({ name }) {
  const url = secretsUrl(openProject());
  const [overview] = useData(url, name);
  const { isBusy, error, act } = useAction();
  const goOn = () => send("POST", `${url}/answer`, { name });

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  function save(event) {
    const { value, published } = fieldsOf(event);
    const set = (/** @type {object} */ given) => () => send("PUT", url, { name, ...given });
    const sets = published
      ? [set({ value, only: "preview" }), set({ value: published, only: "published" })]
      : [set({ value })];
    act(...sets, goOn);
  }

  const isSet = overview?.secrets?.[name]?.preview;
  return (
    <form className="plain-form" onSubmit={save}>
      <input
        name="value"
        required
        aria-label={name}
        placeholder={name}
        data-testid="secret-input"
        {...UNREMEMBERED}
      />
      {overview?.sides?.includes("published") && (
        <details>
          <summary>Use another value for the published app</summary>
          <input name="published" aria-label={`${name} of the published app`} {...UNREMEMBERED} />
        </details>
      )}
      {error && <p role="alert">{error}</p>}
      <div className="actions">
        <button
          type="submit"
          className="button primary"
          data-testid="secret-save"
          disabled={isBusy}
        >
          Save
        </button>
        <button type="button" className="button quiet" disabled={isBusy} onClick={() => act(goOn)}>
          {isSet ? "Keep its value" : "Go on without it"}
        </button>
      </div>
      <small>It is stored encrypted, and the model never sees it.</small>
    </form>
  );
}

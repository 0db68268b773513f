// The title, description, icon and picture that a link to the site shows.
import { ImagePlus, X } from "lucide-react";
import { useState } from "react";
import { request } from "../api.js";
import { IconButton, Problem } from "../data/parts.jsx";
import { fieldsOf } from "../useAction.js";
import { useChange } from "./client.js";

/** @param {import("./client.js").Props} props */
export function LinkPreview({ site, url, reload }) {
  const { isBusy, error, change, act } = useChange({ url, reload });
  const [isChanged, setChanged] = useState(false);

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function save(event) {
    if (await change("PATCH", "", fieldsOf(event))) setChanged(false);
  }
  /** @type {(kind: string, input: HTMLInputElement) => Promise<void>} */
  async function upload(kind, input) {
    const body = input.files?.[0];
    if (body) await act(() => request(`${url}/images/${kind}`, { method: "PUT", body }));
    input.value = "";
    reload();
  }

  return (
    <section>
      <h3>Link preview</h3>
      <p>
        {site.audience === "public"
          ? "What is left empty comes from the app’s own page."
          : "While the site is private, a link to it shows none of this."}
      </p>
      <div className="site-images">
        {["icon", "picture"].map((kind) => (
          <div key={kind} data-kind={kind}>
            <label>
              {site.images[kind] ? (
                <img src={`${url}/images/${kind}?${site.images[kind]}`} alt="" />
              ) : (
                <>
                  <ImagePlus size={16} aria-hidden />
                  {kind === "icon" ? "Icon" : "Picture, best at 1200 × 630"}
                </>
              )}
              <input
                type="file"
                accept="image/png,image/jpeg,image/webp,image/gif"
                aria-label={`Choose the ${kind}`}
                data-testid={`site-${kind}`}
                onChange={({ target }) => upload(kind, target)}
              />
            </label>
            {site.images[kind] && (
              <IconButton
                icon={X}
                label={`Remove the ${kind}`}
                onClick={() => change("DELETE", `/images/${kind}`)}
              />
            )}
          </div>
        ))}
      </div>
      <form onSubmit={save} onChange={() => setChanged(true)}>
        <label className="labelled">
          Title
          <input name="title" dir="auto" data-testid="site-title" defaultValue={site.title} />
        </label>
        <label className="labelled">
          Description
          <input name="description" dir="auto" defaultValue={site.description} />
        </label>
        <footer>
          <p role="status">{isChanged && "Not saved"}</p>
          <button type="submit" className="button" disabled={isBusy || !isChanged}>
            Save
          </button>
        </footer>
      </form>
      <Problem error={error} />
    </section>
  );
}

// A site's name, and its own domain.
import { useState } from "react";
import { Problem } from "../data/parts.jsx";
import { Confirm } from "../dialogs.jsx";
import { CopyButton } from "../Text.jsx";
import { fieldsOf } from "../useAction.js";
import { AS_TYPED, useChange } from "./client.js";

/** @param {import("./client.js").Props} props */
export function Name({ site, ...props }) {
  const { isBusy, error, change } = useChange(props);
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  const name = typed ?? site.name;
  return (
    <section>
      <h3>Name</h3>
      <p>
        {site.former_names.length
          ? `These redirect to it: ${site.former_names.join(", ")}.`
          : "Once the app is published, a name that you give up redirects to the new one."}
      </p>
      <form className="inline" onSubmit={(event) => change("PATCH", "", fieldsOf(event))}>
        <label className="site-name">
          <input
            name="name"
            aria-label="Name"
            data-testid="site-name"
            required
            placeholder="my-app"
            value={name}
            onChange={({ target }) => setTyped(target.value.toLowerCase())}
            {...AS_TYPED}
          />
          <span>.{site.apps_host}</span>
        </label>
        <button type="submit" className="button" disabled={isBusy || name.trim() === site.name}>
          Rename
        </button>
      </form>
      <Problem error={error} />
    </section>
  );
}

/** @param {import("./client.js").Props} props */
export function Domain({ site, ...props }) {
  const { isBusy, error, change } = useChange(props);
  const { domain, wanted_domain: wanted, proof } = site;
  return (
    <section>
      <h3>Your own domain</h3>
      {!site.may_have_domain && (
        <p>
          That needs a server on a network, with <code>SLOPWEB_PUBLIC_URL</code> set.
        </p>
      )}
      {domain && (
        <footer>
          <p className="site-domain">{domain}</p>
          <span className="badge good">Proved</span>
          <Confirm
            question={`Stop serving the app at ${domain}?`}
            onConfirm={() => change("DELETE", "/domain", { domain })}
          >
            Remove
          </Confirm>
        </footer>
      )}
      {proof && (
        <>
          <p>
            Add these records where the domain’s DNS is kept. The first proves that it is yours.
          </p>
          <ul className="list site-records" data-testid="site-records">
            <Record type="TXT" {...proof} />
            <Record
              type="CNAME"
              name={wanted ?? ""}
              value={`${site.name}.${site.apps_host.replace(/:\d+$/, "")}`}
            />
          </ul>
          <footer>
            <p role="status">{isBusy ? "Asking DNS…" : "Not proved yet."}</p>
            <button
              type="button"
              className="button quiet"
              onClick={() => change("DELETE", "/domain", { domain: wanted })}
            >
              Cancel
            </button>
            <button
              type="button"
              className="button"
              data-testid="site-domain-check"
              disabled={isBusy}
              onClick={() => change("POST", "/domain")}
            >
              Check
            </button>
          </footer>
        </>
      )}
      {site.may_have_domain && !proof && (
        <form className="inline" onSubmit={(event) => change("PUT", "/domain", fieldsOf(event))}>
          <input
            name="domain"
            aria-label="Domain"
            data-testid="site-domain"
            required
            placeholder="www.example.com"
            {...AS_TYPED}
          />
          <button type="submit" className="button" disabled={isBusy}>
            {domain ? "Replace" : "Add"}
          </button>
        </form>
      )}
      <Problem error={error} />
    </section>
  );
}

/** @param {{ type: string, name: string, value: string }} props */
function Record({ type, name, value }) {
  return (
    <li>
      <span className="badge">{type}</span>
      <div>
        <code>{name}</code>
        <p>
          <code>{value}</code>
        </p>
      </div>
      <CopyButton name={undefined} text={value} />
    </li>
  );
}

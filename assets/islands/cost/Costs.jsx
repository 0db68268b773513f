// The settings page's section on cost. See slopweb/web/cost_api.py.
import { useState } from "react";
import { useData } from "../data/client.js";
import { Sums } from "../Sums.jsx";
import { send } from "../secrets/client.js";
import { fieldsOf, useAction } from "../useAction.js";
import { Prices } from "./Prices.jsx";

/** @typedef {import("../Sums.jsx").Sum} Sum */

/** @param {{ models: object[] }} props The prices are read again when the models change. */
export function Costs({ models }) {
  const [report] = useData("/api/cost", "");
  if (!report?.days) return null;
  /** @type {Sum[]} */
  const days = report.days.map((/** @type {{ day: string, cost: string }} */ { day, cost }) => ({
    key: day,
    label: new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" }),
    amount: cost,
  }));
  /** @type {Sum[]} */
  const projects = report.projects.map((/** @type {Record<string, string>} */ project) => ({
    key: project.id,
    label: <a href={`/projects/${project.id}`}>{project.title}</a>,
    amount: project.cost,
  }));
  return (
    <section data-testid="cost-report">
      <h2>Cost</h2>
      <p>
        {report.runs_the_server ? "What all calls on this server" : "What your turns and apps"}{" "}
        cost, in US dollars. A day ends at midnight UTC.
      </p>
      <div className="sums">
        <Sums title={report.period} total={report.total} sums={days} />
        <Sums title="Projects, since each began" sums={projects} />
      </div>
      <Limit limit={report.limit} />
      {report.runs_the_server && <Prices version={JSON.stringify(models)} />}
    </section>
  );
}

/** @param {{ limit: string }} props */
function Limit({ limit }) {
  const { isBusy, error, act } = useAction();
  const [isSaved, setSaved] = useState(false);

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function save(event) {
    const fields = fieldsOf(event);
    setSaved(Boolean(await act(() => send("PUT", "/api/cost/limit", fields))));
  }

  return (
    <form className="plain-form cost-limit" onSubmit={save} onChange={() => setSaved(false)}>
      <label htmlFor="cost-limit">Limit for a turn, in dollars</label>
      <div className="actions">
        <input
          id="cost-limit"
          name="limit"
          inputMode="decimal"
          autoComplete="off"
          placeholder="No limit"
          defaultValue={limit}
        />
        <button type="submit" className="button" disabled={isBusy}>
          Set limit
        </button>
        <small aria-live="polite">{isSaved && "Saved"}</small>
      </div>
      {error && <p role="alert">{error}</p>}
      <small>
        A turn of yours that has cost this much pauses before its next step, and asks. It also asks
        after a call whose price is unknown.
      </small>
    </form>
  );
}

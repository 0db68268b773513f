// A card of the settings page that lists amounts, the first few until more are asked for.
import { useState } from "react";

const FIRST_ROWS = 9;

/** @typedef {{ key: string, label: import("react").ReactNode, amount: string }} Sum */

/** @param {{ title: string, total?: string, sums: Sum[] }} props */
export function Sums({ title, total, sums }) {
  const [isWhole, setWhole] = useState(false);
  return (
    <div className="figures">
      <h3>
        {title} {sums.length > 0 && <span>{total}</span>}
      </h3>
      {sums.length === 0 && <p>None yet.</p>}
      <dl>
        {sums.slice(0, isWhole ? undefined : FIRST_ROWS).map(({ key, label, amount }) => (
          <div key={key}>
            <dt>{label}</dt>
            <dd>{amount}</dd>
          </div>
        ))}
      </dl>
      {sums.length > FIRST_ROWS && !isWhole && (
        <button type="button" className="button quiet" onClick={() => setWhole(true)}>
          Show {sums.length - FIRST_ROWS} more
        </button>
      )}
    </div>
  );
}

// A site's visits, by day and by page.
import { useState } from "react";
import { useData } from "../data/client.js";
import { Problem, Waiting } from "../data/parts.jsx";

/** @typedef {{ total: number, days: Record<string, number>, pages: Record<string, number>, other_pages: number }} Counts */

/** @param {string} date */
const dayOf = (date) =>
  new Date(date).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** @param {number} count */
const visitsOf = (count) => `${count.toLocaleString("en")} ${count === 1 ? "visit" : "visits"}`;

/** @param {{ url: string }} props */
export function Visits({ url }) {
  const [days, setDays] = useState("30");
  const [reply] = useData(`${url}?days=${days}`, "");
  if (!reply) return <Waiting />;
  if (reply.error) return <Problem error={reply.error} />;
  return (
    <section className="site">
      <header>
        <strong className="site-total" data-testid="site-visits">
          {visitsOf(reply.total)}
        </strong>
        <select aria-label="Period" value={days} onChange={({ target }) => setDays(target.value)}>
          {[7, 30, 90].map((number) => (
            <option key={number} value={number}>
              Last {number} days
            </option>
          ))}
        </select>
      </header>
      <Days {...reply} />
      {reply.total > 0 && <Pages {...reply} />}
      <p>
        A visit is one page opened. Counting sets no cookie, and keeps no address. Days are in UTC.
      </p>
    </section>
  );
}

/** @param {Counts} counts */
function Days({ days }) {
  const [dates, most] = [Object.keys(days), Math.max(1, ...Object.values(days))];
  return (
    <figure className="site-days">
      <ol aria-label="Visits by day">
        {Object.entries(days).map(([date, count]) => {
          const label = `${dayOf(date)}: ${visitsOf(count)}`;
          return (
            <li key={date} title={label} aria-label={label}>
              {count > 0 && <span style={{ height: `${(100 * count) / most}%` }} />}
            </li>
          );
        })}
      </ol>
      <figcaption>
        <span>{dayOf(dates[0])}</span>
        <span>{dayOf(dates[dates.length - 1])}</span>
      </figcaption>
    </figure>
  );
}

/** @param {Counts} counts */
function Pages({ pages, other_pages, total }) {
  const rows = Object.entries({ ...pages, "Other pages": other_pages }).filter(([, n]) => n);
  return (
    <ul className="site-pages" aria-label="Visits by page">
      {rows.map(([path, count]) => (
        <li
          key={path}
          data-testid="site-page"
          style={{ backgroundSize: `${(100 * count) / total}%` }}
        >
          <bdi title={path}>{path}</bdi>
          <span>{count.toLocaleString("en")}</span>
        </li>
      ))}
    </ul>
  );
}

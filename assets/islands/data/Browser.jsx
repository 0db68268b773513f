// Pages through a table, with its search and its order. The caller draws the rows.
import { ChevronLeft, ChevronRight, RefreshCw } from "lucide-react";
import { useEffect, useState } from "react";
import { useData } from "./client.js";
import { IconButton, Problem, Waiting } from "./parts.jsx";

const TYPING_MS = 250;

/** @typedef {{ offset: number, after: string[] }} Start */
/**
 * @typedef {object} View
 * @property {import("./client.js").Table} table
 * @property {import("./client.js").Row[]} rows
 * @property {{ by: string, descending: boolean }} order
 * @property {(column: string) => void} sort
 * @property {(work: Promise<any>) => Promise<boolean>} act Shows a change's error, or its result.
 */

/** @type {Start[]} */
const FIRST = [{ offset: 0, after: [] }];

/**
 * @param {object} props
 * @param {import("./client.js").Client} props.client
 * @param {string} props.name
 * @param {string} props.version
 * @param {string} props.empty What to say of a table with no rows.
 * @param {boolean} [props.newestFirst]
 * @param {(view: View) => import("react").ReactNode} [props.tools]
 * @param {(view: View) => import("react").ReactNode} props.children
 */
export function Browser({ client, name, version, empty, newestFirst = false, tools, children }) {
  const [order, setOrder] = useState({ by: "", descending: newestFirst });
  const [typed, setTyped] = useState("");
  const [search, setSearch] = useState("");
  const [starts, setStarts] = useState(FIRST);
  const [outcome, setOutcome] = useState({ error: "", added: -1 });
  useEffect(() => {
    if (typed === search) return;
    const timer = setTimeout(() => {
      setSearch(typed);
      setStarts(FIRST);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, search]);

  const { offset, after } = starts[starts.length - 1];
  const place = { offset: `${offset}`, after, sort: order.by, descending: `${order.descending}` };
  const url = client.url("/rows", { table: name, search, ...place });
  const [page, reload, isLoading] = useData(url, version);
  if (!page) return <Waiting />;

  /** @type {View} */
  const view = {
    ...page,
    order,
    sort(by) {
      setOrder({ by, descending: order.by === by && !order.descending });
      setStarts(FIRST);
    },
    async act(work) {
      const { error = "", added = -1 } = await work;
      setOutcome({ error, added });
      reload();
      return !error;
    },
  };
  const shown = page.rows?.length ?? 0;
  const next = () =>
    setStarts([...starts, { offset: offset + shown, after: page.rows.at(-1).key }]);
  const total = `${page.is_exact ? "" : search ? "at least " : "about "}${page.count?.toLocaleString()}`;
  return (
    <>
      <div className="data-tools">
        <input
          type="search"
          placeholder="Search"
          aria-label="Search the rows"
          maxLength={200}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <IconButton icon={RefreshCw} label="Refresh" onClick={reload} />
        {page.table && tools?.(view)}
      </div>
      <Problem error={outcome.error || page.error} />
      {page.table && children(view)}
      {page.table && shown === 0 && (
        <p className="data-note">{search ? "Nothing matches." : empty}</p>
      )}
      <footer aria-busy={isLoading}>
        <p role="status">
          {outcome.added >= 0 && `Imported ${outcome.added.toLocaleString()}. `}
          {shown > 0 &&
            `${(offset + 1).toLocaleString()}–${(offset + shown).toLocaleString()} of ${total}`}
        </p>
        <IconButton
          icon={ChevronLeft}
          label="Previous page"
          disabled={starts.length === 1}
          onClick={() => setStarts(starts.slice(0, -1))}
        />
        <IconButton
          icon={ChevronRight}
          label="Next page"
          disabled={!page.has_more}
          onClick={() => isLoading || next()}
        />
      </footer>
    </>
  );
}

// Finding one's way in Details: search, expand all, and links to rows. None of it asks the server.
import { Check, ChevronsDownUp, ChevronsUpDown, Link, Search } from "lucide-react";
import {
  createContext,
  startTransition,
  use,
  useDeferredValue,
  useEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Disclosed } from "./Disclosure.jsx";
import { useText } from "./signals.js";
import { useStaggered } from "./staggered.js";
import { useCopy } from "./Text.jsx";

const MOST_HIGHLIGHTS = 2000;

const View = createContext(null);
const Tools = createContext(null);

export function Timeline({ turn, children }) {
  const element = useRef(null);
  const [typed, setTyped] = useState("");
  const [all, setAll] = useState({ open: false });
  const [linked, setLinked] = useState(() => new URLSearchParams(location.search).get("row"));
  const query = useDeferredValue(typed.trim());
  const pattern = useMemo(() => query && literally(query), [query]);
  const found = useHighlights(element, pattern);

  // A reload should not bring back what has been closed.
  useEffect(() => {
    const page = location.pathname;
    return () => location.pathname === page && history.replaceState(history.state, "", page);
  }, []);

  const view = useMemo(
    () => ({ turn, pattern, all, linked, setLinked }),
    [turn, pattern, all, linked],
  );
  return (
    <View value={view}>
      <Tools value={{ typed, setTyped, all, setAll, found }}>
        <div ref={element} className="searchable">
          {children}
        </div>
      </Tools>
    </View>
  );
}

const literally = (query) =>
  new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "[\\s*`]+"), "gi");

/** Marks the matches without touching the text's nodes, and returns how many rows are left. */
function useHighlights(element, pattern) {
  const [found, setFound] = useState(null);
  useEffect(() => {
    if (!pattern) return setFound(null);
    const rows = element.current.querySelector(".timeline");
    function mark() {
      setFound(rows.childElementCount);
      const ranges = [];
      const texts = document.createTreeWalker(rows, NodeFilter.SHOW_TEXT);
      for (let node; ranges.length < MOST_HIGHLIGHTS && (node = texts.nextNode());) {
        for (const { 0: match, index } of node.data.matchAll(pattern)) {
          const ends = { startOffset: index, endOffset: index + match.length };
          ranges.push(new StaticRange({ startContainer: node, endContainer: node, ...ends }));
        }
      }
      CSS.highlights?.set("found", new Highlight(...ranges.slice(0, MOST_HIGHLIGHTS)));
      return ranges.find(({ startContainer }) =>
        startContainer.parentElement.closest("[id]")?.parentElement.matches(".row"),
      );
    }
    reveal(mark());
    const observer = new MutationObserver(mark);
    observer.observe(rows, { subtree: true, childList: true, characterData: true });
    return () => {
      observer.disconnect();
      CSS.highlights?.delete("found");
    };
  }, [pattern]);
  return found;
}

/** A match can lie far down a long text, which can have a scroll bar of its own. */
function reveal(match) {
  if (!match) return;
  const range = new Range();
  range.setStart(match.startContainer, match.startOffset);
  range.setEnd(match.endContainer, match.endOffset);
  for (
    let box = match.startContainer.parentElement;
    box.closest(".follow");
    box = box.parentElement
  ) {
    const below = range.getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (below < 0 || below > box.clientHeight - 40) box.scrollTop += below - box.clientHeight / 3;
  }
}

export function TimelineTools() {
  const { typed, setTyped, all, setAll, found } = use(Tools);
  const Chevrons = all.open ? ChevronsDownUp : ChevronsUpDown;

  function onKeyDown(event) {
    if (event.key !== "Escape" || !typed) return;
    event.stopPropagation();
    setTyped("");
  }

  return (
    <div className="tools">
      <label>
        <Search size={14} aria-hidden />
        <input
          type="search"
          data-testid="details-search"
          aria-label="Search thoughts and steps"
          placeholder="Search"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={onKeyDown}
        />
        <span role="status">
          {found === null ? "" : found === 1 ? "1 row" : found ? `${found} rows` : "No match"}
        </span>
      </label>
      <button
        type="button"
        className="button quiet"
        data-testid="details-expand-all"
        onClick={() => startTransition(() => setAll({ open: !all.open }))}
      >
        <Chevrons size={14} aria-hidden />
        {all.open ? "Collapse all" : "Expand all"}
      </button>
    </div>
  );
}

export function Row({ name, words, children, ...props }) {
  const { turn, pattern, all: wanted, linked, setLinked } = use(View);
  const text = useText(name);
  const all = useStaggered(wanted);
  const element = useRef(null);
  const [copied, copy] = useCopy();
  const inText = Boolean(pattern) && text.search(pattern) >= 0;

  // A click on the row holds until the tools are used again.
  const [choice, setChoice] = useState(() => ({ open: linked === name || all.open, all }));
  const chosen = choice.all === all && (!pattern || choice.pattern === pattern);
  const open = Boolean(text) && Boolean(chosen ? choice.open : inText || all.open);

  useEffect(() => {
    if (linked === name) element.current?.scrollIntoView();
  }, []);

  const address = `${location.pathname}?${new URLSearchParams({ turn, row: name })}`;
  function link(event) {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(history.state, "", address);
    setLinked(name);
    copy(location.href);
  }

  if (pattern && !inText && words.search(pattern) < 0) return null;
  return (
    <Disclosed
      {...props}
      ref={element}
      open={open}
      setOpen={(open) => setChoice({ open, all, pattern })}
      data-linked={linked === name}
    >
      {children}
      <a
        className="button icon"
        data-testid="details-row-link"
        href={address}
        aria-label={copied ? "Link copied" : "Copy a link to this row"}
        title="Copy a link to this row"
        onClick={link}
      >
        {copied ? <Check size={14} aria-hidden /> : <Link size={14} aria-hidden />}
      </a>
    </Disclosed>
  );
}

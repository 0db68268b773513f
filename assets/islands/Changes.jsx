// The two tabs of Details, and the second: what the turn changed, file by file.
import { createContext, use, useState } from "react";
import { useReply } from "./api.js";
import { Diff } from "./Diff.jsx";

const TABS = ["Timeline", "Changes"];
const OPEN_AT_FIRST = 12;

const Context = createContext(null);

export function DetailsTabs({ children }) {
  return <Context value={useState(TABS[0])}>{children}</Context>;
}

export function TabList() {
  const [current, setCurrent] = use(Context);
  function onKeyDown({ key, target }) {
    const other = target.nextSibling ?? target.previousSibling;
    if (key === "ArrowLeft" || key === "ArrowRight") (other.focus(), other.click());
  }
  return (
    <div role="tablist" aria-label="Details" className="segments" onKeyDown={onKeyDown}>
      {TABS.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          data-testid={`${tab.toLowerCase()}-tab`}
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => setCurrent(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}

/** `children` are the timeline. It is hidden, not removed, so that what is open stays open. */
export function TabPanels({ changesUrl, changeCount, children }) {
  const [current] = use(Context);
  return (
    <div role="tabpanel" aria-label={current} className="panels" data-tab={current}>
      {children}
      {current === "Changes" && <Changes url={changesUrl} count={changeCount} />}
    </div>
  );
}

function Changes({ url, count }) {
  const [reply] = useReply(url, count);
  const note = reply?.error ?? (reply?.changes.length === 0 && "This turn changed no files.");
  return (
    <div className="changes" tabIndex={0}>
      {note && <p>{note}</p>}
      {reply?.changes?.map((change, index) => (
        <FileChange key={change.path} change={change} openAtFirst={index < OPEN_AT_FIRST} />
      ))}
    </div>
  );
}

function FileChange({ change, openAtFirst }) {
  const { path, old_path: oldPath, action, added, removed, diff } = change;
  const [open, setOpen] = useState(openAtFirst);
  return (
    <details data-testid="file-change" open={open} onToggle={({ target }) => setOpen(target.open)}>
      <summary>
        <code>{action === "renamed" ? `${oldPath} → ${path}` : path}</code>
        <span className="badge">{action}</span>
        {added > 0 && <span className="good">+{added}</span>}
        {removed > 0 && <span className="bad">−{removed}</span>}
      </summary>
      {open && (diff ? <Diff text={diff} path={path} /> : <p>No lines to show.</p>)}
    </details>
  );
}

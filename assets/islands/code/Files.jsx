// The Code pane's side: a search across files, new and uploaded files, and the tree.
import { FilePlus, Search, Upload } from "lucide-react";
import { useDeferredValue, useRef, useState } from "react";
import { request } from "../api.js";
import { useData } from "../data/client.js";
import { IconButton, Problem } from "../data/parts.jsx";
import { useAction } from "../useAction.js";
import { PathForm } from "./PathForm.jsx";

/** @typedef {(path: string, line?: number) => void} OnOpen */

/** @param {{ api: string, version: string, hashes: Record<string, string>, current?: string, readOnly: boolean, onOpen: OnOpen, children: import("react").ReactNode }} props */
export function Files({ api, version, hashes, current = "", readOnly, onOpen, children }) {
  const [typed, setTyped] = useState("");
  const words = useDeferredValue(typed.trim());
  const [asking, setAsking] = useState(/** @type {"name" | File[] | null} */ (null));
  const { error, isBusy, act } = useAction();
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const folder = current.replace(/[^/]*$/, "");

  /** @type {(path: string, body?: File) => () => Promise<any>} */
  const adding = (path, body) => () => {
    const replaces = body && hashes[path] && confirm(`Replace ${path}?`);
    const query = new URLSearchParams({ path, ...(replaces && { base: hashes[path] }) });
    return request(`${api}/file?${query}`, { method: "POST", body });
  };

  /** @param {string} path A file's, or the folder's for uploads. */
  async function add(path) {
    const inFolder = (/** @type {File} */ file) =>
      adding(path.replace(/(?<=[^/])$/, "/") + file.name, file);
    const reply = await act(...(Array.isArray(asking) ? asking.map(inFolder) : [adding(path)]));
    if (!reply) return;
    setAsking(null);
    onOpen(reply.path);
  }

  /** @param {import("react").DragEvent} event */
  function onDrop(event) {
    if (readOnly || !event.dataTransfer.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    setAsking([...event.dataTransfer.files]);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: The Upload button does what a drop does.
    <div className="files" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
      <header>
        <label>
          <Search size={14} aria-hidden />
          <input
            type="search"
            data-testid="code-search"
            aria-label="Search the files"
            placeholder="Search"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        {!readOnly && (
          <>
            <IconButton
              icon={FilePlus}
              label="New file"
              data-testid="file-new"
              onClick={() => setAsking("name")}
            />
            <IconButton
              icon={Upload}
              label="Upload files"
              onClick={() => picker.current?.click()}
            />
            <input
              ref={picker}
              type="file"
              data-testid="file-upload"
              multiple
              hidden
              onChange={({ target }) => {
                if (target.files?.length) setAsking([...target.files]);
                target.value = "";
              }}
            />
          </>
        )}
      </header>
      {asking && (
        <PathForm
          key={`${asking}`}
          label={
            asking === "name"
              ? "New file"
              : `Folder for ${asking.map(({ name }) => name).join(", ")}`
          }
          action={asking === "name" ? "Create" : "Upload"}
          initial={asking === "name" ? folder : "public/"}
          {...{ error, isBusy }}
          onSubmit={add}
          onCancel={() => setAsking(null)}
        />
      )}
      {words ? (
        <Matches
          url={`${api}/search?${new URLSearchParams({ q: words })}`}
          {...{ version, onOpen }}
        />
      ) : (
        children
      )}
    </div>
  );
}

/** @param {{ url: string, version: string, onOpen: OnOpen }} props */
function Matches({ url, version, onOpen }) {
  const [reply] = useData(url, version);
  const matches = /** @type {{ path: string, line: number, text: string }[]} */ (
    reply?.matches ?? []
  );
  return (
    <nav className="tree matches" aria-label="Matches">
      <Problem error={reply?.error} />
      {matches.map(({ path, line, text }) => (
        <button
          key={`${path}:${line}`}
          type="button"
          data-testid="code-match"
          title={path}
          onClick={() => onOpen(path, line)}
        >
          <b>{line ? `${path.split("/").at(-1)}:${line}` : path}</b>
          <code>{text}</code>
        </button>
      ))}
      <p role="status">
        {reply?.has_more
          ? "There are more. Type on to narrow it."
          : reply?.matches?.length === 0 && "No match"}
      </p>
    </nav>
  );
}

// Uploading what is to be imported, and downloading exports. See slopweb/web/api.py.
import { CircleCheck, Download, FileUp, FolderUp, LoaderCircle, TriangleAlert } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "react-router";
import { request } from "./api.js";
import { RemoteForm } from "./git/RemoteForm.jsx";
import { AfterImport } from "./OutsideBackend.jsx";

const LEFT_OUT = /^(.*\/)?(node_modules|\.git)(?=\/)/;

/** What the server would leave out stays here. An empty file stands for it, so that it is told of. */
async function zipped(files, maxBytes) {
  const wanted = files.filter((file) => !LEFT_OUT.test(file.webkitRelativePath));
  if (wanted.reduce((sum, file) => sum + file.size, 0) > maxBytes) return null;
  const entries = {};
  for (const { webkitRelativePath: path } of files) {
    const folder = path.match(LEFT_OUT)?.[2];
    if (folder) entries[`${folder}/-`] = new Uint8Array();
  }
  for (const file of wanted)
    entries[file.webkitRelativePath] = new Uint8Array(await file.arrayBuffer());
  const { zipSync } = await import("fflate");
  return new Blob([zipSync(entries, { level: 0 })]);
}

/** Into `project`, or else as a new one. */
export function Import({ project, maxBytes, onImported }) {
  const [reply, setReply] = useState(null);
  const [busyWith, setBusyWith] = useState("");
  const [file, folder] = [useRef(null), useRef(null)];

  async function send(name, read) {
    if (busyWith) return;
    setBusyWith(name);
    setReply(null);
    const url = `/api/${project ? `projects/${project}/` : ""}imports?${new URLSearchParams({ name })}`;
    try {
      const body = await read();
      if (!body || body.size > maxBytes) throw new Error(`It is larger than ${maxBytes / 1e6} MB.`);
      const answer = await request(url, { method: "POST", body });
      setReply(answer);
      if (!answer.error) onImported?.();
    } catch ({ message }) {
      setReply({ error: `${name}: ${message}` });
    }
    setBusyWith("");
  }

  function onChoose({ target }) {
    const files = [...target.files];
    target.value = "";
    if (!files.length) return;
    if (target === file.current) send(files[0].name, () => files[0]);
    else send(files[0].webkitRelativePath.split("/")[0], () => zipped(files, maxBytes));
  }

  function onDrop(event) {
    event.preventDefault();
    event.stopPropagation();
    const { files, items } = event.dataTransfer;
    if (files.length !== 1 || items[0].webkitGetAsEntry()?.isDirectory) {
      setReply({ error: "Drop one file. For a folder, use the button." });
    } else send(files[0].name, () => files[0]);
  }

  return (
    <>
      <div className="drop" onDragOver={(event) => event.preventDefault()} onDrop={onDrop}>
        <input ref={file} hidden type="file" data-testid="import-input" onChange={onChoose} />
        <input
          ref={folder}
          hidden
          type="file"
          webkitdirectory=""
          data-testid="import-folder-input"
          onChange={onChoose}
        />
        <div className="actions">
          <button
            type="button"
            className="button"
            disabled={!!busyWith}
            onClick={() => file.current.click()}
          >
            <FileUp size={16} aria-hidden />
            Choose a file
          </button>
          <button
            type="button"
            className="button"
            disabled={!!busyWith}
            onClick={() => folder.current.click()}
          >
            <FolderUp size={16} aria-hidden />
            Choose a folder
          </button>
        </div>
        <p role="status">
          {busyWith && <LoaderCircle size={14} className="spinner" aria-hidden />}
          {busyWith ? `Importing ${busyWith}…` : "or drop a file here"}
        </p>
      </div>
      {reply?.error && (
        <div className="problem" role="alert" data-testid="import-error">
          <TriangleAlert size={16} aria-hidden />
          <div>Nothing was imported. {reply.error}</div>
        </div>
      )}
      <Imported reply={reply} isNew={!project} />
    </>
  );
}

/** @param {{ onImported?: () => void }} props */
export function ImportFromGit({ onImported }) {
  const [reply, setReply] = useState(null);
  function onDone(answer) {
    setReply(answer);
    onImported?.();
  }
  return (
    <>
      <RemoteForm
        method="POST"
        url="/api/imports/git"
        action="Import and connect"
        doing="Importing…"
        onDone={onDone}
      />
      <Imported key={reply?.project} reply={reply} isNew />
    </>
  );
}

/** @param {{ reply: any, isNew: boolean }} props */
function Imported({ reply, isNew }) {
  return reply?.can_move_in ? (
    <AfterImport project={reply.project}>
      {(isKept, question) => (
        <Summary {...reply} {...(!isKept && { remarks: [] })} isNew question={question} />
      )}
    </AfterImport>
  ) : (
    reply?.imported && <Summary {...reply} isNew={isNew} />
  );
}

function Summary({ project, imported, skipped, remarks, isNew, question }) {
  return (
    <div className="imported" role="status" data-testid="import-summary">
      <CircleCheck size={16} className="good" aria-hidden />
      <div>
        <strong>{imported}</strong>
        <ul>
          {[...remarks, ...skipped.map((what) => `Skipped ${what}`)].map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
        {question}
        {isNew && (
          <Link className="button primary" to={`/projects/${project}`}>
            Open the project
          </Link>
        )}
      </div>
    </div>
  );
}

const NOT_REDACTED =
  "Its raw items are not redacted: any secret that was typed into the chat is in them.";

export function Export({ project, mayReadRaw }) {
  const [withHistory, setWithHistory] = useState(false);
  const url = (format) => `/api/projects/${project}/export.${format}`;
  return (
    <ul className="list">
      <Choice format="zip" title="The app" url={url("zip") + (withHistory ? "?history=1" : "")}>
        <p>A ZIP of an ordinary Vite project. The rows of its database, if any, go out in Data.</p>
        {mayReadRaw && (
          <label className="option">
            <input
              type="checkbox"
              data-testid="export-with-history"
              checked={withHistory}
              onChange={({ target }) => setWithHistory(target.checked)}
            />
            <small>
              Include the conversation, its attachments, and every version, with deleted files.{" "}
              {withHistory && NOT_REDACTED}
            </small>
          </label>
        )}
      </Choice>
      <Choice format="git" title="A git repository" url={url("git")}>
        <p>The app, with one commit for each version, in a ZIP.</p>
      </Choice>
      {mayReadRaw && (
        <Choice format="toml" title="The conversation" url={url("toml")}>
          <p>With its thoughts, steps and attachments, as TOML. {NOT_REDACTED}</p>
        </Choice>
      )}
    </ul>
  );
}

function Choice({ format, title, url, children }) {
  return (
    <li>
      <div>
        <h3>{title}</h3>
        {children}
      </div>
      <a
        className="button icon"
        href={url}
        download
        aria-label={`Download: ${title}`}
        data-testid={`export-${format}`}
      >
        <Download size={16} aria-hidden />
      </a>
    </li>
  );
}

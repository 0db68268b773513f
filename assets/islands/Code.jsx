// The app's files. What is typed is kept in the browser until the server has saved it.
import { TriangleAlert } from "lucide-react";
import { Suspense, lazy, useState } from "react";
import { flushSync } from "react-dom";
import { request, useReply } from "./api.js";
import { Clash } from "./Clash.jsx";
import { FileTree } from "./FileTree.jsx";
import { storedText, useStored, useStoredKeys, useStoredValue } from "./stored.js";

const Editor = lazy(() => import("./Editor.jsx"));

export function Code({ project, version, readOnly, children }) {
  const [listing] = useReply(`/api/projects/${project}/files`, version);
  const [chosen, choose] = useStored(`slopweb.open-file.${project}`);
  const prefix = `slopweb.file.${project}.`;
  const unsaved = useStoredKeys(prefix);
  if (!listing?.files) return <p className="empty">{listing?.error}</p>;

  const paths = [...new Set([...Object.keys(listing.files), ...unsaved])];
  const path = [chosen, "src/App.tsx", paths[0]].find((path) => paths.includes(path));
  return (
    <div className="code-pane">
      <FileTree paths={paths} current={path} unsaved={unsaved} onChoose={choose} />
      {path && (
        <File
          key={path}
          url={`/api/projects/${project}/file?${new URLSearchParams({ path })}`}
          path={path}
          hash={listing.files[path]}
          draftKey={prefix + path}
          readOnly={readOnly}
        >
          {children}
        </File>
      )}
    </div>
  );
}

const withoutCr = (text) => text.replace(/\r\n?/g, "\n");

function File({ url, path, hash, draftKey, readOnly, children }) {
  const [file, setFile] = useReply(url, hash);
  const [draft, storeDraft] = useStoredValue(draftKey);
  const [refusal, setRefusal] = useState(null);
  const [saving, setSaving] = useState(false);
  if (!file) return <div />;

  const saved = typeof file.text === "string" ? withoutCr(file.text) : null;
  const text = draft?.text ?? saved;

  function keep(next) {
    storeDraft(next);
    if (!next) setRefusal(null);
  }

  // At once, or a slow render could hand the editor a text from before the latest key.
  const onChange = (text) =>
    flushSync(() => keep(text === saved ? null : { base: draft ? draft.base : file.hash, text }));

  async function save(base) {
    if (!draft || saving) return;
    setSaving(true);
    const whole = file.text?.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
    const body = JSON.stringify({ text: whole.toWellFormed(), base });
    const reply = await request(url, { method: "PUT", body });
    setSaving(false);
    setRefusal(reply.error ? reply : null);
    if (reply.error) return;
    setFile({ hash: reply.hash, text: whole });
    const latest = JSON.parse(storedText(draftKey) || "null")?.text ?? text;
    keep(latest === text ? null : { base: reply.hash, text: latest });
  }

  // In the editor, Ctrl+Z brings it back.
  function discard({ target }) {
    target.closest(".file").querySelector(".cm-content").focus();
    keep(null);
  }

  function onKeyDown(event) {
    if (event.key === "Escape") event.stopPropagation();
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save(draft?.base);
  }

  return (
    <div className="file" onKeyDown={onKeyDown}>
      <header>
        <code>{path}</code>
        <span role="status">
          {draft ? "Not saved" : readOnly ? "Read only" : text === null ? "" : "Saved"}
        </span>
        {draft && (
          <button type="button" className="button quiet" onClick={discard}>
            Discard
          </button>
        )}
        <button
          type="button"
          className="button primary"
          data-testid="code-save"
          hidden={readOnly}
          disabled={!draft}
          onClick={() => save(draft.base)}
        >
          Save
        </button>
      </header>
      {text !== null ? (
        <Suspense fallback={<div />}>
          <Editor path={path} text={text} readOnly={readOnly} onChange={onChange} />
        </Suspense>
      ) : (
        <div className="empty">
          {file.image ? (
            <img src={file.image} alt={path} />
          ) : (
            (file.error ?? "This is not a text file.")
          )}
        </div>
      )}
      <div className="overlay">
        {refusal ? (
          <Refusal
            refusal={refusal}
            theirs={saved}
            onOverwrite={() => save(refusal.current)}
            onDiscard={discard}
          />
        ) : (
          children
        )}
      </div>
    </div>
  );
}

function Refusal({ refusal, ...clash }) {
  if ("current" in refusal) return <Clash message={refusal.error} {...clash} />;
  return (
    <div className="problem" role="alert">
      <TriangleAlert size={16} aria-hidden />
      <div>
        <p>{refusal.error} What you typed is still here.</p>
      </div>
    </div>
  );
}

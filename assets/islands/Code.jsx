// The app's files. What is typed is kept in the browser until the server has saved it.
import { TriangleAlert } from "lucide-react";
import { Suspense, lazy, useState } from "react";
import { flushSync } from "react-dom";
import { request, useReply } from "./api.js";
import { Clash } from "./Clash.jsx";
import { FileActions } from "./code/FileActions.jsx";
import { Files } from "./code/Files.jsx";
import { FileTree } from "./FileTree.jsx";
import { LineWhy } from "./picking/LineWhy.jsx";
import { storedText, useStored, useStoredKeys, useStoredValue } from "./stored.js";

const Editor = lazy(() => import("./Editor.jsx"));

export function Code({ project, version, readOnly, onDetails, children }) {
  const [listing] = useReply(`/api/projects/${project}/files`, version);
  const [chosen, choose] = useStored(`slopweb.open-file.${project}`);
  const prefix = `slopweb.file.${project}.`;
  const unsaved = useStoredKeys(prefix);
  const [sought, setSought] = useState(null);
  if (!listing?.files) return <p className="empty">{listing?.error}</p>;

  const paths = [...new Set([...Object.keys(listing.files), ...unsaved])];
  const path = [chosen, "src/App.tsx", paths[0]].find((path) => paths.includes(path));
  const api = `/api/projects/${project}`;
  const onOpen = (path, line) => (choose(path), setSought({ path, line }));
  return (
    <div className="code-pane">
      <Files {...{ api, version, readOnly, onOpen }} hashes={listing.files} current={path}>
        <FileTree paths={paths} current={path} unsaved={unsaved} onChoose={onOpen} />
      </Files>
      {path && (
        <File
          key={path}
          url={`/api/projects/${project}/file?${new URLSearchParams({ path })}`}
          path={path}
          hash={listing.files[path]}
          draftKey={prefix + path}
          readOnly={readOnly}
          sought={sought?.path === path ? sought : null}
          {...{ api, onDetails, onOpen }}
        >
          {children}
        </File>
      )}
    </div>
  );
}

const withoutCr = (text) => text.replace(/\r\n?/g, "\n");

function File({ url, path, hash, draftKey, readOnly, sought, api, onDetails, onOpen, children }) {
  const [file, setFile] = useReply(url, hash);
  const [draft, storeDraft] = useStoredValue(draftKey);
  const [refusal, setRefusal] = useState(null);
  const [saving, setSaving] = useState(false);
  const [line, setLine] = useState(1);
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
        {file.hash && (
          <>
            <LineWhy
              {...{ api, onDetails }}
              place={{ file: path, line, blob: file.hash }}
              isUnsaved={!!draft}
            />
            <FileActions {...{ api, path, onOpen }} mayChange={!readOnly && !draft} />
          </>
        )}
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
          <Editor {...{ path, text, readOnly, sought, onChange }} onLine={setLine} />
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

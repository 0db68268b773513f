// The top bar's git button, and its dialog.
import { CircleCheck, Clock, GitBranch, LoaderCircle, RefreshCw } from "lucide-react";
import { Ago } from "../clocks.jsx";
import { useData } from "../data/client.js";
import { Problem, Waiting } from "../data/parts.jsx";
import { Confirm, Dialog } from "../dialogs.jsx";
import { send } from "../secrets/client.js";
import { emit } from "../signals.js";
import { useAction } from "../useAction.js";
import { Conflicts } from "./Conflicts.jsx";
import { gitUrl, needsAttention } from "./client.js";
import { RemoteForm } from "./RemoteForm.jsx";

/** @typedef {import("./client.js").Remote} Remote */
/** @typedef {{ project: string, version: string, mayEdit: boolean, isOwner: boolean }} Props */

const REJOIN =
  "Merge this project with what the branch holds now? Whatever the branch lacks is pushed again, " +
  "even if it was removed there on purpose.";

/** @param {Props} props */
export function Git(props) {
  return props.project ? <ProjectGit key={props.project} {...props} /> : null;
}

/** @param {Props} props */
function ProjectGit({ project, version, mayEdit, isOwner }) {
  // The part after the dot counts a running turn's steps, none of which changes the remote.
  const [reply, reload] = useData(gitUrl(project), version.split(".")[0] ?? "");
  /** @type {Remote | null | undefined} */
  const remote = reply?.remote;
  const label = needsAttention(remote) ? "Git needs attention" : "Git";
  function open() {
    reload();
    emit("dialog", "git");
  }
  return (
    <>
      <button
        type="button"
        className="button icon git-button"
        aria-label={label}
        title={label}
        data-testid="git-button"
        data-state={remote?.state}
        onClick={open}
      >
        <GitBranch size={16} aria-hidden />
      </button>
      <Dialog name="git" heading="Git">
        {!reply && <Waiting />}
        <Problem error={reply?.error} />
        {remote && <Connected url={gitUrl(project)} {...{ remote, mayEdit, isOwner, reload }} />}
        {remote === null && (
          <section>
            <p>
              Each version becomes a commit, and commits made elsewhere come in as versions.{" "}
              {isOwner
                ? "Prompts go into the commits, for all who can read the repository."
                : "The project’s owner can connect a repository."}
            </p>
            {isOwner && (
              <RemoteForm
                method="PUT"
                url={gitUrl(project)}
                action="Connect"
                doing="Connecting…"
                onDone={reload}
              />
            )}
          </section>
        )}
      </Dialog>
    </>
  );
}

/** @param {{ url: string, remote: Remote, mayEdit: boolean, isOwner: boolean, reload: () => void }} props */
function Connected({ url, remote, mayEdit, isOwner, reload }) {
  const { isBusy, error, act } = useAction();
  /** @type {(method: string, path: string, body?: object) => Promise<void>} */
  const run = (method, path, body) => act(() => send(method, url + path, body)).then(reload);
  return (
    <section className="git" data-testid="git-status" data-state={remote.state}>
      <div className="git-place">
        <strong>{remote.url}</strong>
        <p>
          Branch {remote.branch}
          {remote.folder && `, in ${remote.folder}`}
          {remote.host_key && ` · Host key ${remote.host_key}`}
        </p>
      </div>
      {needsAttention(remote) ? <Problem error={remote.message} /> : <Progress remote={remote} />}
      {remote.state === "conflict" && (
        <Conflicts
          conflicts={remote.conflicts}
          {...{ mayEdit, isBusy }}
          onSettle={(choices) => run("POST", "/sync", { choices })}
        />
      )}
      <List open summary="Files with markers" lines={remote.marked} />
      <List summary="Left as it is in the remote" lines={remote.left_out} />
      {isOwner && remote.cause === "credentials" && (
        <RemoteForm
          method="PUT"
          url={url}
          fixed={remote.url}
          action="Connect again"
          doing="Connecting…"
          onDone={reload}
        />
      )}
      <Problem error={error} />
      {mayEdit && (
        <div className="actions git-actions">
          <button
            type="button"
            className="button"
            data-testid="git-sync"
            disabled={isBusy}
            onClick={() => run("POST", "/sync")}
          >
            {isBusy ? (
              <LoaderCircle size={14} className="spinner" aria-hidden />
            ) : (
              <RefreshCw size={14} aria-hidden />
            )}
            Sync now
          </button>
          {remote.state === "marked" && (
            <button
              type="button"
              className="button"
              disabled={isBusy}
              onClick={() => run("POST", "/hand-over")}
            >
              Ask the model
            </button>
          )}
          {isOwner && remote.cause === "moved" && (
            <Confirm
              className="button"
              disabled={isBusy}
              question={REJOIN}
              onConfirm={() => run("POST", "/sync", { rejoins: true })}
            >
              Rejoin the branch
            </Confirm>
          )}
          {isOwner && (
            <Confirm
              data-testid="git-disconnect"
              question="Forget this remote and its credentials? The project and the repository stay as they are."
              onConfirm={() => run("DELETE", "")}
            >
              Disconnect
            </Confirm>
          )}
        </div>
      )}
    </section>
  );
}

/** @param {{ remote: Remote }} props */
function Progress({ remote }) {
  return remote.state === "synced" ? (
    <p className="git-progress" role="status">
      <CircleCheck size={16} className="good" aria-hidden />
      <span>
        Up to date. Checked <Ago at={remote.tried_at_ms} />.
      </span>
    </p>
  ) : (
    <p className="git-progress" role="status">
      <Clock size={16} aria-hidden />
      {remote.message || "New versions wait to be pushed."}
    </p>
  );
}

/** @param {{ summary: string, lines: string[], open?: boolean }} props */
function List({ summary, lines, open }) {
  if (!lines.length) return null;
  return (
    <details open={open}>
      <summary>
        {summary} ({lines.length})
      </summary>
      <ul>
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </details>
  );
}

// The errors that a site's visitors have run into. Anyone can write their text.
import { WandSparkles } from "lucide-react";
import { Ago } from "../clocks.jsx";
import { Problem, Waiting } from "../data/parts.jsx";
import { emit } from "../signals.js";
import { useChange } from "./client.js";

/** @typedef {{ id: string, message: string, path: string, file: string | null, line: number | null, version: number | null, count: number, seen_at_ms: number }} Group */

/** @param {{ url: string, reply: { error?: string, errors: Group[] } | null, reload: () => void }} props */
export function Errors({ reply, ...props }) {
  const { isBusy, error, change } = useChange(props);
  if (!reply) return <Waiting />;
  if (reply.error) return <Problem error={reply.error} />;
  if (!reply.errors.length) return <p className="data-note">No visitor has run into an error.</p>;

  /** @param {Group} group */
  async function fix({ id }) {
    if (await change("POST", `/${id}/fix`)) emit("dialog", null);
  }
  return (
    <section className="site">
      <p>These come from visitors’ browsers, so anyone can have written them.</p>
      <Problem error={error} />
      <ul className="list site-errors">
        {reply.errors.map((group) => (
          <li key={group.id} data-testid="site-error">
            <div>
              <bdi>{group.message}</bdi>
              {group.file && (
                <p>
                  <code>{`${group.file}:${group.line}`}</code> in version {group.version}
                </p>
              )}
              <p>
                {group.count === 1 ? "Once" : `${group.count.toLocaleString("en")} times`} ·{" "}
                <bdi>{group.path}</bdi> · <Ago at={group.seen_at_ms} />
              </p>
            </div>
            <button
              type="button"
              className="button"
              data-testid="site-error-fix"
              disabled={isBusy}
              onClick={() => fix(group)}
            >
              <WandSparkles size={14} aria-hidden />
              Try to fix
            </button>
            <button
              type="button"
              className="button quiet"
              disabled={isBusy}
              onClick={() => change("DELETE", `/${group.id}`)}
            >
              Dismiss
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

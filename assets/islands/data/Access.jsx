// Who can read and change what. The Data pane and the publish dialog both show it.
import { useData } from "./client.js";
import { Problem, Waiting } from "./parts.jsx";

/** @typedef {{ kind: string, name: string, summary: string, is_open: boolean }} Entry */

/** @param {{ report: Entry[] }} props */
export function AccessList({ report }) {
  return (
    <ul className="list access-report" data-testid="access-report">
      {[...report.entries()].map(([place, { kind, name, summary, is_open: isOpen }]) => (
        <li key={place}>
          <div>
            <h4>
              {name} <small>{kind}</small>
            </h4>
            <p>{summary}</p>
          </div>
          {isOpen && <span className="badge bad">Open</span>}
        </li>
      ))}
    </ul>
  );
}

/** @param {{ project: string, side?: string, version: string | number }} props */
export function AccessReport({ project, side = "preview", version }) {
  const [reply] = useData(`/api/projects/${project}/data/access?side=${side}`, `${version}`);
  if (!reply) return <Waiting>Trying each table as a stranger and as another user…</Waiting>;
  if (reply.error) return <Problem error={reply.error} />;
  return <AccessList report={reply.report} />;
}

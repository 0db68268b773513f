// The Data pane: the preview's database or the published app's, and its sections.
import {
  Camera,
  Clock,
  Eye,
  File,
  KeyRound,
  Mail,
  ShieldCheck,
  Table2,
  Terminal,
  UsersRound,
  Zap,
} from "lucide-react";
import { useState } from "react";
import { AccessReport } from "./Access.jsx";
import { clientOf, sizeOf, useData } from "./client.js";
import { Functions } from "./Functions.jsx";
import { Files, Outbox, Users } from "./lists.jsx";
import { Problem, Waiting } from "./parts.jsx";
import { Rows } from "./Rows.jsx";
import { Schedules } from "./Schedules.jsx";
import { Secrets } from "./Secrets.jsx";
import { Snapshots } from "./Snapshots.jsx";
import { SqlBox } from "./SqlBox.jsx";

/** @typedef {{ project: string, version: string, origin: string }} Props */

const SIDES = { preview: "Preview", published: "Published" };
const SECTIONS = {
  Users: UsersRound,
  Files: File,
  Functions: Zap,
  Secrets: KeyRound,
  Schedules: Clock,
  Outbox: Mail,
  Access: ShieldCheck,
  SQL: Terminal,
  Snapshots: Camera,
};

/** @param {Props & { isOwner: boolean }} props */
export function Data({ isOwner, ...props }) {
  const [side, setSide] = useState("preview");
  const [chosen, choose] = useState({ table: "", section: "" });
  const sides = isOwner && (
    <fieldset className="segments" aria-label="Whose data">
      {Object.entries(SIDES).map(([name, label]) => (
        <button key={name} type="button" aria-pressed={name === side} onClick={() => setSide(name)}>
          {label}
        </button>
      ))}
    </fieldset>
  );
  return (
    <div className="data" data-side={side}>
      {sides}
      <Database key={side} side={side} chosen={chosen} choose={choose} {...props} />
    </div>
  );
}

/** @typedef {{ table: string, section: string }} Choice */

/** @param {Props & { side: string, chosen: Choice, choose: (choice: Choice) => void }} props */
function Database({ project, side, version, origin, chosen, choose }) {
  const client = clientOf(project, side);
  const [overview, reload] = useData(client.url(""), version);
  // The published app's secrets can be needed before it has any data.
  if (overview?.is_absent && side === "published" && chosen.section === "Secrets") {
    return (
      <div className="data-section">
        <Secrets project={project} side={side} version={version} />
      </div>
    );
  }
  if (!overview || overview.error) {
    return (
      <div className="data-section whole">
        {!overview && <Waiting />}
        {overview?.is_absent ? (
          <p className="data-note">{overview.error}</p>
        ) : (
          <Problem error={overview?.error} />
        )}
      </div>
    );
  }

  /** @type {import("./client.js").Table[]} */
  const tables = overview.tables;
  const table = chosen.section
    ? undefined
    : (tables.find(({ name }) => name === chosen.table) ?? tables[0]);
  const section = table ? "" : chosen.section || "Users";
  const common = { client, version };
  return (
    <>
      <nav aria-label="Data">
        {tables.map(({ name, is_view: isView }) => (
          <button
            key={name}
            type="button"
            data-testid="data-table"
            aria-current={name === table?.name}
            onClick={() => choose({ table: name, section: "" })}
          >
            {isView ? <Eye size={15} aria-hidden /> : <Table2 size={15} aria-hidden />}
            <span>{name}</span>
          </button>
        ))}
        <hr />
        {Object.entries(SECTIONS).map(([name, Icon]) => (
          <button
            key={name}
            type="button"
            aria-current={name === section}
            onClick={() => choose({ table: "", section: name })}
          >
            <Icon size={15} aria-hidden />
            <span>{name}</span>
          </button>
        ))}
        <p>
          {sizeOf(overview.bytes)} of {sizeOf(overview.most_bytes)}
        </p>
      </nav>
      <div className="data-section">
        <Problem error={overview.problem} />
        {table && <Rows key={table.name} name={table.name} {...common} />}
        {section === "Users" && (
          <Users confirmsEmail={overview.confirms_email} onChange={reload} {...common} />
        )}
        {section === "Files" && <Files {...common} />}
        {section === "Functions" && <Functions project={project} {...common} />}
        {section === "Secrets" && <Secrets project={project} side={side} version={version} />}
        {section === "Schedules" && <Schedules {...common} />}
        {section === "Outbox" && <Outbox origin={origin} {...common} />}
        {section === "SQL" && (
          <SqlBox client={client} draftKey={`slopweb:sql:${project}:${side}`} />
        )}
        {section === "Snapshots" && <Snapshots onChange={reload} {...common} />}
        {section === "Access" && (
          <div className="data-page">
            <p className="data-note">
              Found by trying, on a copy: as a stranger, and as a signed-in user against another’s
              rows.
            </p>
            <AccessReport project={project} side={side} version={version} />
          </div>
        )}
      </div>
    </>
  );
}

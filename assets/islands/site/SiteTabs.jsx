// The publish dialog's tabs. The first is the dialog's own content.
import { useEffect, useState } from "react";
import { useData } from "../data/client.js";
import { Problem, Waiting } from "../data/parts.jsx";
import { Domain, Name } from "./Address.jsx";
import { Audience } from "./Audience.jsx";
import { Errors } from "./Errors.jsx";
import { LinkPreview } from "./LinkPreview.jsx";
import { Visits } from "./Visits.jsx";

const TABS = ["Status", "Settings", "Visits", "Errors"];
const OPEN_TO = {
  public: "Anyone can open it.",
  members: "Only the project’s members can open it.",
  password: "It takes a password to open it.",
};

/**
 * @param {object} props
 * @param {string} props.project
 * @param {number} props.live The number of the version that is published.
 * @param {() => void} props.onMove Is called when the site's address has changed.
 * @param {import("react").ReactNode} props.children
 */
export function SiteTabs({ project, live, onMove, children }) {
  const [tab, setTab] = useState(TABS[0]);
  const url = `/api/projects/${project}/site`;
  const [reply, reload] = useData(url, `${live}`);
  const [thrown, reloadErrors] = useData(`${url}/errors`, `${tab === "Errors"}`);
  /** @type {import("./client.js").Site | null} */
  const site = reply?.error ? null : reply;

  const [shownUrl, setShownUrl] = useState(site?.url);
  useEffect(() => {
    if (!site?.url || site.url === shownUrl) return;
    if (shownUrl) onMove();
    setShownUrl(site.url);
  }, [site?.url, shownUrl, onMove]);

  return (
    <>
      <fieldset className="segments site-tabs" aria-label="About the published app">
        {TABS.map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === tab}
            data-testid={`site-${name.toLowerCase()}-tab`}
            onClick={() => setTab(name)}
          >
            {name}
            {name === "Errors" && thrown?.errors?.length > 0 && (
              <span className="bad"> {thrown.errors.length}</span>
            )}
          </button>
        ))}
      </fieldset>
      <div className="site" hidden={tab !== "Status"}>
        <p className="site-note">
          A published app stays as it is while you go on building, until you update it.{" "}
          {site && OPEN_TO[site.audience]}
        </p>
        {children}
      </div>
      <div className="site" hidden={tab !== "Settings"}>
        {!reply && <Waiting />}
        <Problem error={reply?.error} />
        {site &&
          Object.entries({ Name, Domain, Audience, LinkPreview }).map(([key, Section]) => (
            <Section key={key} {...{ url, site, reload }} />
          ))}
      </div>
      {tab === "Visits" && <Visits url={`${url}/visits`} />}
      {tab === "Errors" && <Errors url={`${url}/errors`} reply={thrown} reload={reloadErrors} />}
    </>
  );
}

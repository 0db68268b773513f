// The settings page's section on space. See slopweb/web/space_api.py.
import { useEffect, useRef, useState } from "react";
import { useData } from "./data/client.js";
import { Sums } from "./Sums.jsx";
import { send } from "./secrets/client.js";
import { useAction } from "./useAction.js";

/** @param {[string, string][]} pairs */
const sums = (pairs) => pairs.map(([label, amount]) => ({ key: label, label, amount }));

/** Measuring reads the whole cache's listing, so it waits until the section is in view. */
export function Space() {
  const section = useRef(/** @type {HTMLElement | null} */ (null));
  const [wasSeen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => {
      if (seen.some((one) => one.isIntersecting)) setSeen(true);
    });
    if (section.current) observer.observe(section.current);
    return () => observer.disconnect();
  }, []);
  return (
    <section ref={section} data-testid="space-report">
      <h2>Space</h2>
      {wasSeen && <Report />}
    </section>
  );
}

function Report() {
  const [report, reload] = useData("/api/space", "");
  const { isBusy, error, act } = useAction();
  const [outcome, setOutcome] = useState("");

  async function prune() {
    setOutcome((await act(() => send("POST", "/api/space/prune")))?.outcome ?? "");
    reload();
  }

  return (
    <>
      {!report && <p>Measuring…</p>}
      {report?.error && <p>{report.error}</p>}
      {report?.own && (
        <p>
          Your projects take {report.own}, and may take {report.limit}.
        </p>
      )}
      {report?.parts && (
        <>
          {report.free && <p>{report.free} of the disk is free.</p>}
          <div className="sums">
            <Sums title="In use" total={report.total} sums={sums(report.parts)} />
            {report.members.length > 0 && (
              <Sums title={`Members, up to ${report.limit} each`} sums={sums(report.members)} />
            )}
          </div>
          <div className="pruning">
            <button type="button" className="button" disabled={isBusy} onClick={prune}>
              Prune now
            </button>
            <small aria-live="polite">
              {error ||
                outcome ||
                `Automatic backups, package sets, interface builds and snapshots that are no longer needed go after ${report.kept_days} days. Your own backups stay.`}
            </small>
          </div>
        </>
      )}
    </>
  );
}

// What shows while the server has not been heard from, and when it says no.
import { LoaderCircle, TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { useParams } from "react-router";
import { useSignal, useText } from "./signals.js";

export function Loaded({ pageKey, children }) {
  const [wanted] = Object.values(useParams());
  if (useText(wanted) && pageKey === wanted) return children;
  return (
    <main className="blank loading" aria-label="Loading the project">
      <LoaderCircle size={20} className="spinner" aria-hidden />
    </main>
  );
}

export function Toast() {
  const [notice, setNotice] = useState(null);
  useSignal("toast", setNotice);
  useEffect(() => {
    const timer = setTimeout(() => setNotice(null), 8000);
    return () => clearTimeout(timer);
  }, [notice]);
  if (!notice) return null;
  return (
    <div className="connection" role="alert">
      <TriangleAlert size={16} className="bad" aria-hidden />
      {notice.message}
    </div>
  );
}

/** The server closes the socket of whoever is signed out, or whose link is void. Its page says so. */
async function leaveIfTurnedAway() {
  const { status } = await fetch(location.pathname, { method: "HEAD" }).catch(() => ({}));
  if (status === (location.pathname.startsWith("/share/") ? 404 : 401)) location.reload();
}

export function ConnectionNotice({ lost }) {
  useEffect(() => {
    if (!lost) return;
    leaveIfTurnedAway();
    const timer = setInterval(leaveIfTurnedAway, 1000);
    return () => clearInterval(timer);
  }, [lost]);
  if (!lost) return null;
  return (
    <div className="connection" role="alert">
      <LoaderCircle size={16} className="spinner" aria-hidden />
      Connection lost. Reconnecting… Is slopweb still running?
    </div>
  );
}

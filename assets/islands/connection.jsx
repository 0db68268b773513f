// What shows while the server has not been heard from.
import { LoaderCircle } from "lucide-react";
import { useParams } from "react-router";
import { useText } from "./signals.js";

export function Loaded({ project, children }) {
  const wanted = useParams().project;
  if (useText(wanted) && project === wanted) return children;
  return (
    <main className="blank loading" aria-label="Loading the project">
      <LoaderCircle size={20} className="spinner" aria-hidden />
    </main>
  );
}

export function ConnectionNotice({ lost }) {
  if (!lost) return null;
  return (
    <div className="connection" role="alert">
      <LoaderCircle size={16} className="spinner" aria-hidden />
      Connection lost. Reconnecting… Is slopweb still running?
    </div>
  );
}

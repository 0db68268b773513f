// What the app reports of itself: its errors, and its console.
import { TriangleAlert, WandSparkles, X } from "lucide-react";
import { Follow } from "./layout.jsx";

const HEADLINES = {
  rejection: "Something that the app was waiting for failed.",
  blank: "The page is blank.",
  kept: "The latest change ran into an error. The preview keeps the app as it was.",
  stuck: "The app has stopped responding. The next build starts it afresh, and so does Reload.",
};
const FORGET = "Erase all that the app has saved in this browser? That cannot be undone.";
const headline = ({ kind }) => HEADLINES[kind] ?? "The app ran into an error.";

function describe({ message, places }) {
  const lines = new Set(places.map(({ file, line }) => `    at ${file}:${line}`));
  return [message, ...lines].join("\n");
}

export function RuntimeProblem({ frame: { problems, path }, onFix, onDismiss }) {
  const report = problems.map(describe).join("\n\n");
  function fix({ detail: clicks }) {
    if (clicks > 1) return;
    const what = problems[0].kind === "blank" ? "the blank page" : "this error";
    onFix(`Fix ${what} at ${path}:\n${report}`);
  }
  return (
    <div className="problem" role="alert" data-testid="runtime-error">
      <TriangleAlert size={16} aria-hidden />
      <div>
        <p>{headline(problems[0])}</p>
        <pre tabIndex={0}>{report}</pre>
        {onFix && (
          <button type="button" className="button primary" data-testid="fix-button" onClick={fix}>
            <WandSparkles size={16} aria-hidden />
            Try to fix
          </button>
        )}
      </div>
      {onDismiss && (
        <button type="button" className="button icon" aria-label="Dismiss" onClick={onDismiss}>
          <X size={16} aria-hidden />
        </button>
      )}
    </div>
  );
}

export function Console({ lines, onClear, onForget }) {
  return (
    <section className="console" aria-label="The app's console" data-testid="console">
      <Follow fromEnd className="lines" tabIndex={0}>
        {lines.map(({ level, text }, index) => (
          <p key={index} data-level={level}>
            {text}
          </p>
        ))}
        {!lines.length && <p data-level="debug">The app has logged nothing since it loaded.</p>}
      </Follow>
      <footer>
        <button type="button" className="button quiet" onClick={onClear}>
          Clear the console
        </button>
        <button
          type="button"
          className="button quiet"
          onClick={() => confirm(FORGET) && onForget()}
        >
          Erase the app's data
        </button>
      </footer>
    </section>
  );
}

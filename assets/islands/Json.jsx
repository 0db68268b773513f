// A request or a response, fetched only when someone asks to see it.
import { Download } from "lucide-react";
import { useEffect, useState } from "react";
import { CopyButton } from "./Text.jsx";

// A long conversation's request runs to megabytes. Its end is what is new.
const SHOWN = 100_000;

export function Json({ url }) {
  const [text, setText] = useState(null);
  useEffect(() => {
    fetch(url)
      .then((response) => (response.ok ? response.text() : Promise.reject()))
      .then(setText, () => setText("It could not be loaded. Close this, and open it again."));
  }, [url]);

  if (text === null) return <div className="plain-text">Loading…</div>;
  const gap = `\n\n[${(text.length - 2 * SHOWN).toLocaleString("en")} more characters are in the download]\n\n`;
  return (
    <>
      <div className="plain-text" data-testid="comms-json" tabIndex={0}>
        {text.length > 2 * SHOWN ? text.slice(0, SHOWN) + gap + text.slice(-SHOWN) : text}
      </div>
      <footer>
        <a className="button quiet" href={url} download>
          <Download size={14} aria-hidden />
          Download
        </a>
        <CopyButton text={text} />
      </footer>
    </>
  );
}

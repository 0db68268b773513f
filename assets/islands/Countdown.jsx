// A wait that counts down inside the sentence that names it.
import { useEffect, useState } from "react";

const WAIT = / in (?:\d+m )?\d+s/;

/** @param {{ text: string, until: number }} props `until` is 0 if nothing is waited for. */
export function Countdown({ text, until }) {
  const wait = until ? WAIT.exec(text) : null;
  if (!wait) return text;
  return (
    <>
      {text.slice(0, wait.index)}
      <Remaining key={until} until={until} />
      {text.slice(wait.index + wait[0].length)}
    </>
  );
}

/** @param {{ until: number }} props */
function Remaining({ until }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.ceil((until - now) / 1000);
  const minutes = seconds < 60 ? "" : `${Math.floor(seconds / 60)}m `;
  // A screen reader does not read a timer out each time that it changes.
  return <span role="timer">{seconds > 0 ? ` in ${minutes}${seconds % 60}s` : " now"}</span>;
}

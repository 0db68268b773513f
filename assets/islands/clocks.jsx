// Times that keep themselves current.
import { useEffect, useState } from "react";

function useSecondsSince(ms, every) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), every);
    return () => clearInterval(timer);
  }, [every]);
  return Math.max(0, Math.floor((now - ms) / 1000));
}

export function Elapsed({ since }) {
  const seconds = useSecondsSince(since, 1000);
  return (
    <time>{seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`}</time>
  );
}

export function Clock({ at }) {
  const then = new Date(at);
  const today = then.toDateString() === new Date().toDateString();
  const style = { timeStyle: "medium", dateStyle: today ? undefined : "medium" };
  return <time dateTime={then.toISOString()}>{then.toLocaleString(undefined, style)}</time>;
}

const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };
const RELATIVE = new Intl.RelativeTimeFormat("en");

export function Ago({ at }) {
  const seconds = useSecondsSince(at, 30_000);
  const [unit, size] = Object.entries(UNITS).find(([, size]) => seconds >= size) ?? [];
  return (
    <time dateTime={new Date(at).toISOString()} title={new Date(at).toLocaleString()}>
      {unit ? RELATIVE.format(-Math.floor(seconds / size), unit) : "just now"}
    </time>
  );
}

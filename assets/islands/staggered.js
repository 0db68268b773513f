// Hundreds of rows that all change in one frame would block the page, so they take turns.
import { useEffect, useState } from "react";

const A_FRAME = 4;
const waiting = new Set();
let request;

function serve() {
  for (const change of [...waiting].slice(0, A_FRAME)) {
    waiting.delete(change);
    change();
  }
  request = waiting.size && requestAnimationFrame(serve);
}

/** `value`, once it is this component's turn. */
export function useStaggered(value) {
  const [served, setServed] = useState(value);
  useEffect(() => {
    if (served === value) return;
    const change = () => setServed(value);
    waiting.add(change);
    request ||= requestAnimationFrame(serve);
    return () => waiting.delete(change);
  }, [value]);
  return served;
}

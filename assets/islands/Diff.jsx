// Unified hunks, with line numbers and the colours of their language.
import { startTransition, useEffect, useMemo, useState } from "react";

const KINDS = { "+": "added", "-": "removed" };

let loaded = null;

export function Diff({ text, path = "", className = "diff-text" }) {
  const [languages, setLanguages] = useState(loaded);
  useEffect(() => {
    const colour = (module) => startTransition(() => setLanguages((loaded = module)));
    import("./highlighting.js").then(colour, () => {});
  }, []);
  const hunks = useMemo(() => parse(text, path, languages), [text, path, languages]);
  return (
    <div className={className} data-testid="diff" tabIndex={0}>
      {hunks.map((lines, index) => (
        <div key={index} className="hunk">
          {lines.map(({ mark, number, tokens }, index) => (
            <div key={index} className={KINDS[mark]} data-line={number}>
              {mark}
              {tokens.map(([token, classes], index) =>
                classes ? (
                  <span key={index} className={classes}>
                    {token}
                  </span>
                ) : (
                  token
                ),
              )}
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}

function parse(text, path, languages) {
  return text.split(/\n(?=@@ )/).map((hunk) => {
    const lines = hunk.split("\n");
    const [, oldStart, newStart] = lines[0].match(/^@@ -(\d+) \+(\d+)/) ?? [];
    if (oldStart) lines.shift();

    // Each side is coloured as the piece of code that it is.
    const side = (without, start) => {
      const code = lines.filter((line) => line[0] !== without).map((line) => line.slice(1));
      const tokens = languages?.highlighted(path, code) ?? code.map((line) => [[line, ""]]);
      return tokens.map((tokens, index) => ({ tokens, number: start && +start + index })).values();
    };
    const [before, after] = [side("+", oldStart), side("-", newStart)];
    return lines.map(([mark]) => {
      const old = mark === "+" ? null : before.next().value;
      return { mark, ...(mark === "-" ? old : after.next().value) };
    });
  });
}

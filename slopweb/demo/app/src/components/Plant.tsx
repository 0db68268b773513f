const LEAF = "M0 0C6-20 28-26 46-22 42-4 24 8 0 0Z";
const LEAVES = [112, 102, 84, 74, 57, 49, 36, 34];

/** A potted plant. `growth`, from 0 to 1, decides how many of its leaves are out. */
export function Plant({ growth }: { growth: number }) {
  return (
    <svg viewBox="0 0 160 180" aria-hidden className="w-28 shrink-0 sm:w-40">
      <circle cx="80" cy="84" r="76" className="fill-primary-foreground/10" />
      <path d="M80 132V34" strokeWidth="3" strokeLinecap="round" className="stroke-secondary" />
      {LEAVES.map((y, index) => {
        const size = 1 - index * 0.06;
        const out = index < Math.round(growth * LEAVES.length);
        return (
          <g key={y} transform={`translate(80 ${y}) scale(${index % 2 ? -size : size} ${size})`}>
            <path d={LEAF} className="fill-primary-foreground/15" />
            <path
              d={LEAF}
              className={`fill-lime-200 motion-safe:transition motion-safe:duration-700 ${out ? "" : "scale-0"}`}
            />
          </g>
        );
      })}
      <path d="M54 138h52l-6 34a6 6 0 0 1-6 5H66a6 6 0 0 1-6-5Z" className="fill-orange-300" />
      <rect x="48" y="127" width="64" height="14" rx="5" className="fill-orange-200" />
    </svg>
  );
}

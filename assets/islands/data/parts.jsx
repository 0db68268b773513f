// Small pieces that the Data pane's sections share.
import { LoaderCircle, TriangleAlert } from "lucide-react";

/** @param {{ error?: string }} props */
export function Problem({ error }) {
  if (!error) return null;
  return (
    <div className="problem" role="alert">
      <TriangleAlert size={16} aria-hidden />
      <p>{error}</p>
    </div>
  );
}

/** @param {{ children?: string }} props */
export function Waiting({ children = "Loading…" }) {
  return (
    <p className="data-note" role="status">
      <LoaderCircle size={16} className="spinner" aria-hidden /> {children}
    </p>
  );
}

/** @param {{ icon: import("lucide-react").LucideIcon, label: string } & import("react").ComponentProps<"button">} props */
export function IconButton({ icon: Icon, label, ...props }) {
  return (
    <button type="button" className="button icon" aria-label={label} title={label} {...props}>
      <Icon size={16} aria-hidden />
    </button>
  );
}

/** @param {{ value: string | null }} props */
export function Value({ value }) {
  return value === null ? <span className="null">null</span> : <bdi>{value.slice(0, 300)}</bdi>;
}

/** @param {{ label: string, children: import("react").ReactNode }} props */
export function Grid({ label, children }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, which takes a focus
    <section className="data-grid" aria-label={label} tabIndex={0}>
      <table>{children}</table>
    </section>
  );
}

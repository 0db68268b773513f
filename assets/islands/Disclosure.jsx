// Something that expands. Whether it is open is known to the browser alone.
import { createContext, useContext, useId, useMemo, useState } from "react";

const Context = createContext(null);

export function Disclosure(props) {
  const [open, setOpen] = useState(false);
  return <Disclosed open={open} setOpen={setOpen} {...props} />;
}

export function Disclosed({ open, setOpen, children, ...props }) {
  const panelId = useId();
  const value = useMemo(() => ({ open, setOpen, panelId }), [open, setOpen, panelId]);
  return (
    <Context value={value}>
      <div {...props}>{children}</div>
    </Context>
  );
}

export function DisclosureButton({ enabled, ...props }) {
  const { open, setOpen, panelId } = useContext(Context);
  if (!enabled) return <div {...props} />;
  return (
    <button
      type="button"
      aria-expanded={open}
      aria-controls={open ? panelId : undefined}
      onClick={() => setOpen(!open)}
      {...props}
    />
  );
}

export function DisclosurePanel(props) {
  const { open, panelId } = useContext(Context);
  return open ? <div id={panelId} {...props} /> : null;
}

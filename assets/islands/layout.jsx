// Scrolling, motion and focus.
import { ArrowDown, ArrowLeft } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { useSignal } from "./signals.js";

const NEAR_END = 24;

export function Follow({ fromEnd, className, tabIndex, children }) {
  const viewport = useRef(null);
  const following = useRef(fromEnd);
  const [startedAtEnd] = useState(fromEnd);
  const lastTop = useRef(0);
  const [behind, setBehind] = useState(false);

  const gap = () => {
    const { scrollHeight, scrollTop, clientHeight } = viewport.current;
    return scrollHeight - scrollTop - clientHeight;
  };

  function follow() {
    following.current = true;
    viewport.current.scrollTop = viewport.current.scrollHeight;
    setBehind(false);
  }

  function onScroll() {
    const top = viewport.current.scrollTop;
    if (top < lastTop.current && gap() > 1) following.current = false;
    else if (gap() < NEAR_END) following.current = true;
    lastTop.current = top;
    setBehind(!following.current && gap() > NEAR_END);
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      if (!viewport.current) return;
      if (following.current || (startedAtEnd && gap() < 1)) follow();
      else setBehind(gap() > NEAR_END);
    });
    observer.observe(viewport.current);
    observer.observe(viewport.current.firstChild);
    return () => observer.disconnect();
  }, []);

  useSignal("sent", ({ error }) => fromEnd && !error && follow());

  // Whoever opens something wants to read it, not to be carried past it.
  function onClick({ target }) {
    if (target.closest("[aria-expanded=false]")) following.current = false;
  }

  return (
    <div className="follow">
      <div ref={viewport} tabIndex={tabIndex} onScroll={onScroll} onClick={onClick}>
        <div className={className}>{children}</div>
      </div>
      {behind && fromEnd && (
        <button
          type="button"
          className="button icon"
          aria-label="Go to the latest"
          onClick={follow}
        >
          <ArrowDown size={16} aria-hidden />
        </button>
      )}
    </div>
  );
}

export function Morph({ shape, ...props }) {
  const element = useRef(null);
  const height = useRef(null);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => (height.current = entry.contentRect.height));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (height.current === null || matchMedia("(prefers-reduced-motion)").matches) return;
    const heights = [height.current, element.current.offsetHeight].map((value) => `${value}px`);
    element.current.animate(
      { height: heights, opacity: [0.4, 1], overflowY: ["clip", "clip"] },
      { duration: 240, easing: "ease-out" },
    );
  }, [shape]);

  return <div ref={element} {...props} />;
}

export function Back() {
  const navigate = useNavigate();
  const to = useLocation().key === "default" ? "/" : -1;
  return (
    <button type="button" className="button icon" aria-label="Back" onClick={() => navigate(to)}>
      <ArrowLeft size={18} aria-hidden />
    </button>
  );
}

export function Panel({ onClose, ...props }) {
  const element = useRef(null);
  useEffect(() => {
    const opener = document.activeElement;
    element.current.focus();
    return () => document.activeElement === document.body && opener?.focus();
  }, []);
  const onKeyDown = (event) => event.key === "Escape" && onClose();
  return <section ref={element} tabIndex={-1} onKeyDown={onKeyDown} {...props} />;
}

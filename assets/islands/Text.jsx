// Every text from a user or a model is shown through here, and never as HTML.
import { Check, Copy } from "lucide-react";
import { memo, useDeferredValue, useEffect, useLayoutEffect, useRef, useState } from "react";
import ReactMarkdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { Diff } from "./Diff.jsx";
import { textOf, useText } from "./signals.js";

export function Text({ name, form, path, className = "" }) {
  const text = useText(name);
  const Form = FORMS[form] ?? Plain;
  return <Form text={text} path={path} className={`${form}-text ${className}`} />;
}

function Plain({ text, className }) {
  // A long text scrolls, which takes a focus.
  const isLong = text.length > 600 || text.split("\n", 10).length > 9;
  return (
    <div className={className} tabIndex={isLong ? 0 : undefined}>
      {text}
    </div>
  );
}

/** A thought is shown as written, but for the bold lines that head the parts of a summary. */
export function Thought({ text, className }) {
  return (
    <div className={className} data-testid="thought-content">
      {text.split(/^\*\*([^*\n]+)\*\*$/m).map((run, index) => (
        <Growing key={index} as={index % 2 ? "strong" : "span"} text={run} />
      ))}
    </div>
  );
}

/** React would replace the whole text node on each change, and with it the reader's selection. */
function Growing({ as: Element, text }) {
  const element = useRef(null);
  useLayoutEffect(() => {
    const node = element.current.firstChild ?? element.current.appendChild(new window.Text());
    const old = node.data;
    let same = text.startsWith(old) ? old.length : 0;
    while (same < old.length && old[same] === text[same]) same++;
    node.replaceData(same, old.length - same, text.slice(same));
  }, [text]);
  return <Element ref={element} />;
}

function Markdown({ text, className }) {
  return (
    <div className={className}>
      <Rendered text={useDeferredValue(text)} />
    </div>
  );
}

function Link({ href, children }) {
  if (!/^(https?:\/\/|mailto:)/i.test(href ?? "")) return children;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

// Loading an image would tell its host what the model put in the address. It becomes a link.
const ELEMENTS = { a: Link, img: ({ src, alt }) => <Link href={src}>{alt || src}</Link> };
const PLUGINS = [remarkGfm];

const Rendered = memo(({ text }) => (
  <ReactMarkdown remarkPlugins={PLUGINS} components={ELEMENTS}>
    {text}
  </ReactMarkdown>
));

const FORMS = { plain: Plain, diff: Diff, thought: Thought, markdown: Markdown };

export function useCopy() {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied && setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return [copied, (text) => navigator.clipboard.writeText(text).then(() => setCopied(true))];
}

/** Copies `text`, or else the store's text of that `name`. */
export function CopyButton({ name, text }) {
  const [copied, copy] = useCopy();
  return (
    <button type="button" className="button quiet" onClick={() => copy(text ?? textOf(name))}>
      {copied ? <Check size={14} aria-hidden /> : <Copy size={14} aria-hidden />}
      {copied ? "Copied" : "Copy"}
    </button>
  );
}

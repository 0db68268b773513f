// CodeMirror. It is loaded when the Code pane is first opened.
import { syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { classHighlighter } from "@lezer/highlight";
import { EditorView, basicSetup } from "codemirror";
import { useEffect, useEffectEvent, useRef } from "react";
import { languageOf } from "./languages.js";

export default function Editor({ path, text, readOnly, sought, onChange, onLine }) {
  const element = useRef(null);
  const view = useRef(null);
  const isSyncing = useRef(false);
  const onUpdate = useEffectEvent(({ docChanged, state }) => {
    if (docChanged && !isSyncing.current) onChange(state.doc.toString());
    onLine(state.doc.lineAt(Math.max(0, Math.min(state.selection.main.head, state.doc.length - 1))).number);
  });

  useEffect(() => {
    view.current = new EditorView({
      parent: element.current,
      doc: text,
      extensions: [
        basicSetup,
        EditorState.readOnly.of(readOnly),
        languageOf(path) ?? [],
        syntaxHighlighting(classHighlighter),
        EditorView.contentAttributes.of({ "aria-label": path, tabindex: 0 }),
        EditorView.updateListener.of((update) => onUpdate(update)),
      ],
    });
    return () => view.current.destroy();
  }, [path, readOnly]);

  useEffect(() => {
    const { doc } = view.current.state;
    if (doc.toString() === text) return;
    isSyncing.current = true;
    view.current.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      userEvent: "sync",
    });
    isSyncing.current = false;
  }, [text]);

  useEffect(() => {
    if (!sought?.line) return;
    const { doc } = view.current.state;
    const { from, to } = doc.line(Math.min(sought.line, doc.lines));
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    view.current.dispatch({ selection: { anchor: to, head: from }, effects });
  }, [sought]);

  return <div ref={element} className="editor" data-testid="code-editor" />;
}

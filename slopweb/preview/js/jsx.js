// An app's JSX is compiled against this. It notes where each element was written, for the bridge,
// and leaves the elements themselves as they are.
import React from "react";
import { Fragment, jsxDEV as create } from "react/jsx-dev-runtime";

const places = new WeakMap();
globalThis.__slopweb = { places, ownerStack: React.captureOwnerStack };

export { Fragment };

export function jsxDEV(type, props, key, isStatic, { fileName, lineNumber }) {
  const element = create(type, props, key, isStatic);
  places.set(element.props, { file: fileName.replace(/^app:\//, ""), line: lineNumber });
  return element;
}

// What an app's own code gets of React in the preview. Its packages get React as it is.
import { refreshes } from "./refresh.js";

/** @typedef {{ file: string, line: number, column: number, blob: string }} Place */
/** @typedef {{ fileName: string, lineNumber: number, columnNumber: number }} Source */

/** Where each element was written, by its props. The elements themselves are left as they are. */
export const places = /** @type {WeakMap<object, Place>} */ (new WeakMap());

/** @type {any} */
let React;

export const ownerStack = () => React?.captureOwnerStack?.();

/** @type {Record<string, (real: any) => object>} */
const CHANGES = {
  "react/jsx-dev-runtime": ({ jsxDEV }) => ({
    jsxDEV: (/** @type {any[]} */ ...given) => placed(jsxDEV(...given.slice(0, 4)), given[4]),
  }),
  react: (real) => {
    React = real;
    return {
      useState,
      // JSX with a key after a spread is compiled to this.
      createElement: (/** @type {any[]} */ ...given) =>
        placed(real.createElement(...given), given[1]?.__source),
    };
  },
  "react-dom/client": ({ createRoot }) => ({
    createRoot(/** @type {any[]} */ ...given) {
      const root = createRoot(...given);
      const render = root.render.bind(root);
      return Object.assign(root, { render: (/** @type {any} */ app) => render(guarded(app)) });
    },
  }),
};

/**
 * @param {string} specifier
 * @param {Record<string, any>} exports
 */
export function adapted(specifier, exports) {
  if (!Object.hasOwn(CHANGES, specifier)) return exports;
  const changed = { ...exports, ...CHANGES[specifier](exports) };
  return Object.assign(changed, { default: changed });
}

/**
 * @param {any} element
 * @param {Source} [source] Its file's name begins with the hash of the file.
 */
function placed(element, source) {
  if (source) {
    const { fileName, lineNumber: line, columnNumber: column } = source;
    const end = fileName.indexOf("/", 1);
    places.set(element.props, {
      file: fileName.slice(end + 1),
      line,
      column,
      blob: fileName.slice(1, end),
    });
  }
  return element;
}

/**
 * Fast Refresh keeps all state, so an edit of a list's first items would not show. Here, data that
 * nobody has changed since it was first set follows the edit, as on a fresh load.
 * @param {any} initial
 */
function useState(initial) {
  const pair = React.useState(initial);
  const [state, setState] = pair;
  const first = React.useRef(state);
  React.useLayoutEffect(() => {
    if (!refreshes.fail || state !== first.current || !isData(state)) return;
    const make = typeof initial === "function" ? initial : () => initial;
    const fresh = make();
    // What differs each time, such as a shuffled deck, is not due to the edit.
    if (isData(fresh) && !isSame(fresh, state) && isSame(fresh, make())) {
      first.current = fresh;
      setState(fresh);
    }
  }, [refreshes.count]);
  return pair;
}

/** @type {(value: any, depth?: number) => boolean} */
const isData = (value, depth = 0) =>
  Object(value) !== value ||
  Boolean(depth && (typeof value === "function" || value.$$typeof || value instanceof Date)) ||
  (depth < 10 &&
    (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) &&
    !value.$$typeof &&
    Object.values(value).every((inner) => isData(inner, depth + 1)));

/** @type {(one: any, other: any) => boolean} */
function isSame(one, other) {
  const text = (/** @type {any} */ data) =>
    JSON.stringify(data, (_, value) =>
      value?.$$typeof ? (value.displayName ?? "") : typeof value === "bigint" ? `${value}` : value,
    );
  return text(one) === text(other);
}

/** @type {any} */
let Guard;

/**
 * Puts an app in an error boundary that is one only while a refresh renders.
 * @param {any} app
 * @returns {unknown}
 */
function guarded(app) {
  if (!React) return app;
  // Strict mode runs effects twice only if it is the root.
  if (app?.type === React.StrictMode)
    return React.cloneElement(app, {}, guarded(app.props.children));
  // biome-ignore lint/correctness/noComponentHookFactories: It is made once, when React has loaded.
  Guard ??= class Preview extends React.Component {
    state = { hasFailed: false };

    static get getDerivedStateFromError() {
      const { fail } = refreshes;
      return fail && ((/** @type {unknown} */ error) => fail(error) ?? { hasFailed: true });
    }

    render() {
      return this.state.hasFailed ? null : this.props.children;
    }
  };
  return React.createElement(Guard, null, app);
}

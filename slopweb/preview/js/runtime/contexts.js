// Gives a module that runs again the contexts that it made before. With new ones, React would throw
// away all that is inside their providers.

/** @type {Map<string, any>} */
const made = new Map();

/**
 * @param {Record<string, any>} react
 * @param {string} id The module's.
 * @param {() => boolean} isLoading A context that is made later is a new one each time.
 */
export function withLastingContexts(react, id, isLoading) {
  let count = 0;
  /** @param {unknown} value */
  function createContext(value) {
    if (!isLoading()) return react.createContext(value);
    const key = `${id} ${count++}`;
    const context = made.get(key) ?? react.createContext(value);
    made.set(key, context);
    // Outside a render, these hold the default.
    return Object.assign(context, { _currentValue: value, _currentValue2: value });
  }
  const own = { ...react, createContext };
  return Object.assign(own, { default: own });
}

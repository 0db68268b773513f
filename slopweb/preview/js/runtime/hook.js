/**
 * React hands what Fast Refresh needs to this hook, as it loads. The spare frame loads React before
 * the runtime, so it runs this function's text first.
 */
export function meetReact() {
  const renderers = new Map();
  /** @type {any} */ (globalThis).__REACT_DEVTOOLS_GLOBAL_HOOK__ ??= {
    renderers,
    supportsFiber: true,
    inject: (/** @type {object} */ renderer) => renderers.set(renderers.size + 1, renderer).size,
    onScheduleFiberRoot() {},
    onCommitFiberRoot() {},
    onCommitFiberUnmount() {},
  };
}

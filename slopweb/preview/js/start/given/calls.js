// Stands in for @tanstack/react-start, in the browser and in the server's function.

/** @typedef {{ middleware?: any[], validator?: any, client?: Function, server?: Function }} Options */

export const isServer = "Deno" in globalThis;
/** @type {Map<string, (data: unknown, context: object) => Promise<unknown>>} */
export const serverFunctions = new Map();
/** @type {{ options: () => any, send?: (id: string, call: any) => Promise<any> }} */
export const start = { options: () => ({}) };

/** @param {() => object} options */
export function createStart(options) {
  start.options = options;
  return { getOptions: options, createMiddleware };
}

/**
 * @param {Options} options
 * @param {(options: Options) => object} endings
 * @returns {any}
 */
function builder(options, endings) {
  const adding = (/** @type {string} */ name) => (/** @type {any} */ value) =>
    builder(
      {
        ...options,
        [name]: name === "middleware" ? [...(options.middleware ?? []), ...value] : value,
      },
      endings,
    );
  const steps = ["middleware", "validator", "client", "server"].map((name) => [name, adding(name)]);
  const chain = {
    options,
    ...Object.fromEntries(steps),
    inputValidator: adding("validator"),
    ...endings(options),
  };
  return Object.assign(() => builder(options, endings), chain);
}

export const createMiddleware = () => builder({}, () => ({}));
export const createCsrfMiddleware = createMiddleware;

export const createServerFn = () =>
  builder({}, (options) => ({
    /** @type {(handle: Function, id: string) => Function} */
    handler(handle, id) {
      /** @type {(data: unknown, context: object) => Promise<unknown>} */
      async function run(data, context) {
        const last = async (/** @type {any} */ call) => ({
          result: await handle({ ...call, data: await validated(options.validator, call.data) }),
        });
        return (await through("server", options, { data, context }, last)).result;
      }
      if (isServer) serverFunctions.set(id, run);
      return async (/** @type {any} */ call = {}) => {
        if (isServer) return run(call.data, {});
        const last = async (/** @type {any} */ whole) => ({
          result: await start.send?.(id, whole),
        });
        return (await through("client", options, { context: {}, ...call }, last)).result;
      };
    },
  }));

/**
 * Passes a call through one side of the app's middleware, and then the function's own.
 * @param {"client" | "server"} side
 * @param {Options} options
 * @param {any} first
 * @param {(call: any) => Promise<any>} last
 */
async function through(side, { middleware = [] }, first, last) {
  /** @type {(all: any[]) => any[]} */
  const flat = (all) => all.flatMap((one) => [...flat(one.options.middleware ?? []), one]);
  const all = [
    ...new Set(flat([...((await start.options()).functionMiddleware ?? []), ...middleware])),
  ];

  /** @type {(index: number, call: any) => Promise<any>} */
  async function step(index, call) {
    if (index === all.length) return { ...call, ...(await last(call)) };
    const { validator, [side]: run } = all[index].options;
    const data = await validated(validator, call.data);
    const next = (/** @type {any} */ more = {}) =>
      step(index + 1, {
        ...call,
        data,
        context: { ...call.context, ...more.context },
        sendContext: { ...call.sendContext, ...more.sendContext },
        headers: Object.fromEntries([...new Headers(call.headers), ...new Headers(more.headers)]),
      });
    return run ? run({ ...call, data, next }) : next();
  }
  return step(0, first);
}

/** @type {(validator: any, data: unknown) => Promise<unknown>} */
async function validated(validator, data) {
  if (!validator) return data;
  if (!validator["~standard"]) return validator.parse ? validator.parse(data) : validator(data);
  const { issues, value } = await validator["~standard"].validate(data);
  if (issues) throw new Error(JSON.stringify(issues, undefined, 2));
  return value;
}

/** @type {(isHere: boolean, where: string) => (run: Function) => Function} */
const only = (isHere, where) => (run) =>
  isHere
    ? run
    : () => {
        throw new Error(`This function can be called only ${where}.`);
      };
export const createServerOnlyFn = only(isServer, "on the server");
export const createClientOnlyFn = only(!isServer, "in the browser");

/** @returns {Function} */
export function createIsomorphicFn(/** @type {Function} */ run = () => {}) {
  const on = (/** @type {boolean} */ isHere) => (/** @type {Function} */ other) =>
    createIsomorphicFn(isHere ? other : run);
  return Object.assign((/** @type {unknown[]} */ ...given) => run(...given), {
    server: on(isServer),
    client: on(!isServer),
  });
}

/** @param {Function} call */
export const useServerFn = (call) => call;

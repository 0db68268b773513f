// Modules that Vite or a plugin would make. Those of plugins do nothing, and break nothing.

const REGISTER =
  "{ offlineReady: [false, () => {}], needRefresh: [false, () => {}], updateServiceWorker: async () => {} }";

/** @type {[RegExp, string][]} */
const STAND_INS = [
  [/^virtual:pwa-register$/, "export const registerSW = () => async () => {};"],
  [
    /^virtual:pwa-register\/react$/,
    `const state = ${REGISTER}; export const useRegisterSW = () => state;`,
  ],
  [/^virtual:pwa-info$/, "export const pwaInfo = undefined;"],
  [/^(virtual:.*(\.css|-register|devtools)|vite\/modulepreload-polyfill)$/, "export {};"],
];

/** Returns the source of the module that stands in for a specifier, if there is one. */
export const standInFor = (/** @type {string} */ specifier) =>
  STAND_INS.find(([pattern]) => pattern.test(specifier))?.[1];

/**
 * Returns the module for `import Thing from "./thing?worker"`.
 * @param {string} url
 * @param {string} kind
 */
export const workerModule = (url, kind) =>
  `export default function (options) { return new ${kind === "sharedworker" ? "SharedWorker" : "Worker"}(${JSON.stringify(url)}, options) }`;

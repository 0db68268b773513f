// The requests for a project's secrets and its allowance. See slopweb/web/settings_api.py.
import { request } from "../api.js";

/** The project whose workspace is open, or nothing on the home page. */
export const openProject = () => /^\/projects\/(\w+)/.exec(location.pathname)?.[1] ?? "";

/** @param {string} project */
export const secretsUrl = (project) => `/api/projects/${project}/secrets`;

/** @type {(method: string, url: string, body?: object) => Promise<any>} */
export const send = (method, url, body = {}) =>
  request(url, { method, body: JSON.stringify(body) });

/** What keeps a browser or a password manager from saving a field's value. */
export const UNREMEMBERED = {
  type: "password",
  autoComplete: "off",
  spellCheck: false,
  "data-1p-ignore": true,
  "data-lpignore": true,
};

// The requests about a published app. See slopweb/web/site_api.py.
import { send } from "../secrets/client.js";
import { useAction } from "../useAction.js";

/**
 * @typedef {object} Site
 * @property {string} name
 * @property {string[]} former_names
 * @property {string | null} url
 * @property {string} apps_host
 * @property {boolean} may_have_domain
 * @property {string | null} domain
 * @property {string | null} wanted_domain
 * @property {{ name: string, value: string } | null} proof
 * @property {string} title
 * @property {string} description
 * @property {Record<string, string>} images
 * @property {"public" | "members" | "password"} audience
 * @property {string[]} webhooks
 * @property {string[]} open_functions
 */
/** @typedef {{ url: string, site: Site, reload: () => void }} Props What a section gets. */

/**
 * A form's requests to `url`, after each of which the dialog is brought up to date.
 * @param {{ url: string, reload: () => void }} props
 */
export function useChange({ url, reload }) {
  const action = useAction();
  /** @type {(method: string, path: string, body?: object) => Promise<any>} */
  const change = (method, path, body) =>
    action.act(() => send(method, url + path, body)).finally(reload);
  return { ...action, change };
}

/** What keeps a phone from correcting a host name. */
export const AS_TYPED = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };

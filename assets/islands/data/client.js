// The Data pane's requests. See slopweb/web/data_api.py.
import { useEffect, useState } from "react";
import { request } from "../api.js";

/** @typedef {Record<string, string | string[]>} Query */
/** @typedef {{ name: string, is_nullable: boolean, has_default: boolean, is_generated: boolean, is_identity: boolean, type: { sql: string, category: string, labels: string[] } }} Column */
/** @typedef {{ name: string, is_view: boolean, is_protected: boolean, columns: Column[] }} Table */
/** @typedef {{ key: string[], cells: (string | null)[] }} Row */
/** @typedef {ReturnType<typeof clientOf>} Client */

/** Stands for a preview's origin in its database. See slopweb/backend/visits.py. */
export const STORED_ORIGIN = "http://preview.invalid";

/**
 * @param {string} project
 * @param {string} side
 */
export function clientOf(project, side) {
  /** @type {(path: string, query?: Query) => string} */
  const url = (path, query = {}) => {
    const pairs = Object.entries({ side, ...query }).flatMap(([name, values]) =>
      [values].flat().map((value) => [name, value]),
    );
    return `/api/projects/${project}/data${path}?${new URLSearchParams(pairs)}`;
  };
  /** @type {(method: string, path: string, query: Query, body?: object) => Promise<any>} */
  const send = (method, path, query, body = {}) =>
    request(url(path, query), { method, body: body instanceof Blob ? body : JSON.stringify(body) });
  return { side, url, send };
}

/**
 * The reply from `url`, and a function that asks again. The last reply stays meanwhile.
 * @param {string} url
 * @param {string} version Asks again when it changes.
 * @returns {[any, () => void, boolean]} The third is whether a reply is on its way.
 */
export function useData(url, version) {
  const [asked, setAsked] = useState(0);
  const [answer, setAnswer] = useState({ to: "", reply: null });
  const question = `${asked} ${version} ${url}`;
  useEffect(() => {
    let isWanted = true;
    request(url).then((reply) => isWanted && setAnswer({ to: question, reply }));
    return () => {
      isWanted = false;
    };
  }, [url, question]);
  return [answer.reply, () => setAsked((times) => times + 1), answer.to !== question];
}

/**
 * Saves a file from the server. Resolves to the error, if there is one.
 * @param {string} url
 * @param {string} name
 * @returns {Promise<{ error?: string }>}
 */
export async function download(url, name) {
  const response = await fetch(url).catch(() => null);
  if (!response?.headers.has("Content-Disposition")) {
    const failed = { error: "slopweb did not answer. Is it still running?" };
    return (await response?.json().catch(() => null)) ?? failed;
  }
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return {};
}

/** @param {number} bytes */
export const sizeOf = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Number((bytes / 1e6).toFixed(1))} MB`;

/** @param {string | number | null} when A time of PostgreSQL's, or milliseconds. */
export function timeOf(when) {
  if (when === null) return "Never";
  const date = new Date(
    typeof when === "string" ? `${when.slice(0, 19).replace(" ", "T")}Z` : when,
  );
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

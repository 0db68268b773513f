// What the git dialog gets from the server. See slopweb/web/git_api.py.

/** @typedef {"ours" | "theirs" | "model"} Choice */
/** @typedef {{ path: string, id: string, ours: string, theirs: string, deleted_by: Choice | null, is_text: boolean }} Conflict */
/**
 * @typedef {object} Remote
 * @property {"synced" | "ahead" | "waiting" | "conflict" | "marked" | "failed"} state
 * @property {string | null} cause
 * @property {string} message
 * @property {string} url
 * @property {string} branch
 * @property {string} folder
 * @property {string} host_key
 * @property {number} tried_at_ms
 * @property {Conflict[]} conflicts
 * @property {string[]} marked
 * @property {string[]} left_out
 */

/** @param {string} project */
export const gitUrl = (project) => `/api/projects/${project}/git`;

/** @param {Remote | null | undefined} remote */
export const needsAttention = (remote) =>
  ["conflict", "marked", "failed"].includes(remote?.state ?? "");

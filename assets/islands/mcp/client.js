// What the routes for MCP servers return. See slopweb/web/mcp_api.py.

/**
 * @typedef {{ name: string, description: string, is_read_only: boolean, is_chosen: boolean }} Tool
 * @typedef {object} Server
 * @property {string} id
 * @property {string} name
 * @property {string} shown
 * @property {boolean} is_own
 * @property {boolean} is_shared
 * @property {Tool[]} tools
 */

export const SERVERS_URL = "/api/mcp";

/** @param {number} number */
export const countTools = (number) => `${number} ${number === 1 ? "tool" : "tools"}`;

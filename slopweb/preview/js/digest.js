import { hash } from "node:crypto";

/** Returns a short name for these values, which differs for any others. */
export const digest = (/** @type {unknown[]} */ ...values) =>
  hash("sha256", JSON.stringify(values), "base64url").slice(0, 16);

// The errors of the user's own preview, kept for the model until the next message is sent.
import { useEffect } from "react";

/** @typedef {{ message: string, places: { file: string, line: number }[] }} Problem */

const MOST = 5;

/** An error stays while its build is the one on show, even if it is dismissed. */
const errors = /** @type {Set<string>} */ (new Set());

/**
 * @param {string} build Names the build on show.
 * @param {{ problems: Problem[], path: string }} frame
 */
export function useErrorsForModel(build, { problems, path }) {
  useEffect(() => (build ? forgetPreviewErrors : undefined), [build]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: The path is the one that it had when it failed.
  useEffect(() => {
    for (const { message, places } of problems) {
      const place = places[0] ? ` (${places[0].file}:${places[0].line})` : "";
      errors.add(`On ${path}: ${message}${place}`.toWellFormed());
    }
  }, [problems]);
}

export const previewErrors = () => [...errors].slice(0, MOST);

export const forgetPreviewErrors = () => errors.clear();

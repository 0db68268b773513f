// The state of a form's request: whether it is on its way, and why it failed.
import { useState } from "react";

export function useAction() {
  const [state, setState] = useState({ isBusy: false, error: "" });

  /**
   * Makes requests in order, until one fails. Resolves to the last reply, or else to nothing.
   * @param {(() => Promise<any>)[]} steps
   */
  async function act(...steps) {
    setState({ isBusy: true, error: "" });
    let reply = { error: "" };
    for (const step of steps) if (!reply.error) reply = await step();
    setState({ isBusy: false, error: reply.error ?? "" });
    return reply.error ? undefined : /** @type {any} */ (reply);
  }
  return { ...state, act };
}

/**
 * Keeps a form from being sent, and returns what is in it.
 * @param {import("react").SyntheticEvent<HTMLFormElement>} event
 */
export function fieldsOf(event) {
  event.preventDefault();
  return /** @type {Record<string, string>} */ (
    Object.fromEntries(new FormData(event.currentTarget))
  );
}

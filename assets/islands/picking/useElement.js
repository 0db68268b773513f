// Follows a picked element from build to build, and sends its changes one at a time.
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { request } from "../api.js";
import { emit, useSignal } from "../signals.js";
import { pickOf, pointerOf } from "./pick.js";

/** @typedef {{ kind: string, index?: number, key?: string, value?: string, file?: File }} Change */

/** If a change does not build, the app never tells of it. */
const PATIENCE_MS = 8000;

/**
 * @param {import("./pick.js").Pick} first
 * @param {import("./Panels.jsx").Shared} shared
 * @param {() => void} onGone
 */
export function useElement(first, { api, build, mayEdit }, onGone) {
  const [pick, setPick] = useState(first);
  const [about, setAbout] = useState(/** @type {any} */ (null));
  const [error, setError] = useState("");
  const [due, setDue] = useState(/** @type {Change[]} */ ([]));
  const source = pick.places.map(({ blob }) => blob).join();
  /** The source that the first of `due` was sent for. The next must wait for another. */
  const sentFor = useRef("");
  const lookBefore = useRef("");
  const [isUnseen, setIsUnseen] = useState(false);

  const select = useEffectEvent(() =>
    emit("to-app", { type: "select", path: pick.path, tag: pick.tag }),
  );
  useEffect(() => {
    if (build) select();
  }, [build]);
  useEffect(() => () => void emit("to-app", { type: "select" }), []);
  useSignal("selected", (/** @type {any} */ told) => (told.tag ? setPick(pickOf(told)) : onGone()));

  function finish() {
    sentFor.current = "";
    setDue((changes) => changes.slice(1));
  }

  const describe = useEffectEvent(async (/** @type {() => boolean} */ isWanted) => {
    const reply = await request(`${api}/element`, { method: "POST", body: JSON.stringify(pick) });
    if (!isWanted()) return;
    setAbout(reply.error ? null : reply);
    setError(reply.error ?? "");
    if (!sentFor.current || sentFor.current === source) return;
    setIsUnseen(due[0]?.kind === "style" && Boolean(pick.look) && pick.look === lookBefore.current);
    finish();
  });
  useEffect(() => {
    let isWanted = true;
    if (mayEdit && source) describe(() => isWanted);
    return () => {
      isWanted = false;
    };
  }, [mayEdit, source]);

  const send = useEffectEvent(async (/** @type {Change} */ { file, ...change }) => {
    sentFor.current = source;
    lookBefore.current = pick.look;
    const query = new URLSearchParams({
      pick: JSON.stringify({ ...pick, path: [] }),
      name: file?.name ?? "",
    });
    const reply = await (file
      ? request(`${api}/element/picture?${query}`, { method: "PUT", body: file })
      : request(`${api}/element`, { method: "PATCH", body: JSON.stringify({ pick, change }) }));
    setError(reply.error ?? "");
    if (!reply.changed) return finish();
    emit("unpicked", pointerOf(first));
    if (change.kind === "delete") onGone();
  });
  const giveUp = useEffectEvent(finish);
  const [next] = due;
  useEffect(() => {
    if (!next) return;
    send(next);
    const timer = setTimeout(() => giveUp(), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [next]);

  const styles = about?.styles.map((/** @type {{ key: string, value: string }} */ style) => ({
    ...style,
    value: due.findLast(({ key }) => key === style.key)?.value ?? style.value,
  }));
  return {
    pick,
    about: about && { ...about, styles },
    error,
    isUnseen,
    isBusy: Boolean(next),
    change: (/** @type {Change} */ change) => setDue((changes) => [...changes, change]),
  };
}

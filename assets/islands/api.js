// The server's HTTP routes. See slopweb/web/api.py.
import { useEffect, useState } from "react";

/** Resolves to the reply, which has an `error` if anything went wrong. */
export const request = (url, options) =>
  fetch(url, options)
    .then((response) => response.json())
    .catch(() => ({ error: "slopweb did not answer. Is it still running?" }));

/** The reply from `url`, asked for again when `version` changes. The last one stays meanwhile. */
export function useReply(url, version) {
  const [reply, setReply] = useState(null);
  useEffect(() => {
    let wanted = true;
    request(url).then((reply) => wanted && setReply(reply));
    return () => void (wanted = false);
  }, [url, version]);
  return [reply, setReply];
}

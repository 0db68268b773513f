// Any target will do: the preview's headers let no page but the workspace frame it.
export const tell = (message) => window.parent.postMessage(message, "*");

export function listen(type, handle) {
  addEventListener("message", (event) => {
    if (event.source === window.parent && event.data?.type === type) handle(event.data);
  });
}

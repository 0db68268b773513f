// Keeps the app from getting in the user's way.
export function mindManners() {
  // An app that focuses a field as it loads would take the keyboard from someone typing a prompt.
  const focus = HTMLElement.prototype.focus;
  HTMLElement.prototype.focus = function (...args) {
    if (document.hasFocus()) focus.apply(this, args);
  };

  // The frame may show nothing but the app.
  addEventListener("click", ({ target }) => {
    const link = target.closest?.("a[href]");
    if (link?.protocol?.startsWith("http") && link.origin !== location.origin)
      link.target = "_blank";
  });
}

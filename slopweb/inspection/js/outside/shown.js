// Runs in a fetched page, and writes out what a visitor can see of it.

/** Hides what floats over the page to ask about cookies. It consents to nothing. */
export function hideConsent() {
  const named = "[id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i]";
  for (const element of document.body?.querySelectorAll(named) ?? []) {
    if (element instanceof HTMLElement && getComputedStyle(element).position === "fixed")
      element.style.setProperty("display", "none", "important");
  }
}

/**
 * Returns the page as plain HTML, with shadow trees in their places and without what is hidden.
 * @param {number} most In characters.
 */
export function shownHtml(most) {
  const ATTRIBUTES = ["href", "alt", "role", "colspan", "start"];
  /** @param {string} text */
  const escaped = (text) => text.replace(/[&<"]/g, (one) => `&#${one.charCodeAt(0)};`);
  let html = "";

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   */
  function isLeftOut(element, style) {
    if (element.matches("script, style, noscript, svg")) return true;
    // The other tabs of a menu are a click away.
    return style.display === "none" && !element.matches("[role=tabpanel], .tab-pane");
  }

  /** @param {Element} element */
  function childrenOf(element) {
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return slotted.length > 0 ? slotted : (element.shadowRoot ?? element).childNodes;
  }

  /** @param {Element} element */
  function write(element) {
    const style = getComputedStyle(element);
    if (html.length > most || isLeftOut(element, style)) return;
    // An old price is struck through, often by a style alone.
    const isStruck = style.textDecorationLine === "line-through" && element.matches("span");
    const tag = isStruck ? "del" : element.localName;
    if (element instanceof HTMLIFrameElement) {
      if (element.clientHeight > 100) html += `<a href="${escaped(element.src)}">Embedded page</a>`;
      return;
    }
    const kept = ATTRIBUTES.filter((name) => element.hasAttribute(name));
    const attributes = kept.map(
      (name) => ` ${name}="${escaped(element.getAttribute(name) ?? "")}"`,
    );
    if (element instanceof HTMLImageElement)
      attributes.push(` src="${escaped(element.currentSrc || element.src).slice(0, 1000)}"`);
    // Boxes that stand apart, such as a dish and its price, must not become one word.
    const gap = style.display === "inline" && style.marginLeft === "0px" ? "" : " ";
    html += `${gap}<${tag}${attributes.join("")}>`;
    for (const child of childrenOf(element)) {
      if (child instanceof Element) write(child);
      else if (child instanceof Text && style.visibility === "visible") html += escaped(child.data);
    }
    if (!element.matches("img, br, hr, input")) html += `</${tag}>${gap}`;
  }

  const about = document.querySelector("meta[name=description]")?.getAttribute("content") ?? "";
  html += `<head><title>${escaped(document.title)}</title>`;
  html += `<base href="${escaped(document.baseURI)}">`;
  html += `<meta name="description" content="${escaped(about)}"></head>`;
  write(document.body ?? document.documentElement);
  return html.slice(0, most);
}

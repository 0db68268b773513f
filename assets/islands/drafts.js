// Keeps what is typed and not yet sent or saved. A draft belongs to one account and one tab.
//
// Each is in localStorage as `NAME@ACCOUNT.TAB`. A tab keeps its id over a reload, and holds a lock
// of that name while it is open. The drafts of a closed tab go to the next tab that wants them.

const PREFIX = "slopweb.";
const TAB_KEY = "slopweb-tab";
const OWNED = /^(.*)@(\w*)\.([0-9a-f-]{36})$/s;

/** This tab's drafts by name. It also has those that are too large for localStorage. */
const own = /** @type {Map<string, string>} */ (new Map());
const readers = /** @type {Set<() => void>} */ (new Set());
let account = "";
let tab = "";
let isSignedOut = false;

/** @param {string} name */
export const draftOf = (name) => own.get(name) ?? "";

export const draftNames = () => [...own.keys()];

/**
 * @param {string} name
 * @param {string} text An empty one removes the draft.
 */
export function keepDraft(name, text) {
  if (isSignedOut) return;
  const key = `${name}@${account}.${tab}`;
  own.delete(name);
  localStorage.removeItem(key);
  if (text) {
    own.set(name, text);
    try {
      localStorage.setItem(key, text);
    } catch {
      // There is no room for it, so it lasts until the page is left.
    }
  }
  for (const reader of readers) reader();
}

/** @param {() => void} reader */
export function watchDrafts(reader) {
  readers.add(reader);
  return () => void readers.delete(reader);
}

/**
 * Takes over the drafts that closed tabs have left, but for those that this tab has its own of.
 * @param {(name: string) => boolean} isWanted
 */
export async function adoptDrafts(isWanted) {
  const { held = [] } = await navigator.locks.query();
  const open = new Set([tab, ...held.map((lock) => lock.name)]);
  for (const draft of stored()) {
    if (!isWanted(draft.name) || own.has(draft.name) || open.has(draft.tab)) continue;
    const text = localStorage.getItem(draft.key) ?? "";
    localStorage.removeItem(draft.key);
    keepDraft(draft.name, text);
  }
}

/** Lists this account's drafts. One from before drafts had an account is the server's owner's. */
function stored() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => {
      const [, name = key, owner = "owner", tab = ""] = OWNED.exec(key) ?? [];
      return { key, name, owner, tab };
    })
    .filter(({ owner }) => owner === account);
}

/** A duplicated tab starts with its original's id, and goes on with copies under a new one. */
function claimTab() {
  sessionStorage.setItem(TAB_KEY, tab);
  navigator.locks.request(tab, { ifAvailable: true }, (lock) => {
    if (lock) return new Promise(() => {});
    tab = crypto.randomUUID();
    for (const [name, text] of [...own]) keepDraft(name, text);
    return claimTab();
  });
}

function forgetDrafts() {
  isSignedOut = true;
  own.clear();
  for (const { key } of stored()) localStorage.removeItem(key);
}

function start() {
  // The gate sets this cookie with each page: see slopweb/web/gate.py.
  account = document.cookie.match(`slopweb-account${location.port}=(\\w+)`)?.[1] ?? "";
  tab = sessionStorage.getItem(TAB_KEY) ?? crypto.randomUUID();
  for (const draft of stored()) {
    if (draft.tab === tab) own.set(draft.name, localStorage.getItem(draft.key) ?? "");
  }
  claimTab();

  const otherTabs = new BroadcastChannel(`slopweb-sign-out-${account}`);
  otherTabs.onmessage = forgetDrafts;
  addEventListener("slopweb:sign-out", () => {
    otherTabs.postMessage(null);
    forgetDrafts();
  });
}

if (globalThis.document) start();

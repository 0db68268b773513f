// Performs a scenario's steps as a person would, by what the page shows.

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {import("@playwright/test").Locator} Locator */
/** @typedef {{ action: string, target?: string, value?: string }} Step */
/** @typedef {(path: string) => Buffer | undefined} FileReader */

const PATIENCE_MS = 4000;
const CONTROLS = /** @type {const} */ ([
  ...["button", "link", "tab", "menuitem", "option", "checkbox", "radio", "switch", "combobox"],
]);
const FIELDS = /** @type {const} */ (["textbox", "searchbox", "spinbutton", "combobox", "slider"]);
const SAMPLE_IMAGE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNwaDgAAAKEAYEml6crAAAAAElFTkSuQmCC",
  "base64",
);

/**
 * The name of the person who begins a scenario, if its first step gives one.
 * @param {Step[]} steps
 */
export const firstVisitor = ([step]) => (step?.action === "visitor" ? String(step.value) : "");

/**
 * Performs one step, or throws an error that says why it could not.
 * @param {Page} page
 * @param {Step} step
 * @param {FileReader} readFile Reads one of the app's files.
 */
export async function perform(page, { action, target = "", value = "" }, readFile) {
  const limit = { timeout: PATIENCE_MS };
  switch (action) {
    case "goto":
      return page.goto(`/${value.replace(/^[\s/\\]+/, "")}`);
    case "click":
      return click(await find(page, target, CONTROLS));
    case "fill":
      return (await find(page, target, FIELDS)).fill(value, limit);
    case "press": {
      const key = value.replace(/(?<=^|\+)[a-z](?=[a-zA-Z])/g, (letter) => letter.toUpperCase());
      return target
        ? (await find(page, target, FIELDS)).press(key, limit)
        : page.keyboard.press(key);
    }
    case "select":
      return select(page, await find(page, target, ["combobox", "listbox", "button"]), value);
    case "upload":
      return upload(page, target, value, readFile(value));
    case "expect":
      return eventually(`${target || "The page"} does not show "${value}".`, () =>
        shows(page, target, value),
      );
    case "expect_gone":
      return eventually(
        `${target || "The page"} still shows "${value}".`,
        async () => !(await shows(page, target, value)),
      );
    default:
      throw new Error(`There is no action "${action}".`);
  }
}

/**
 * The visible element that a name best fits: an exact name before a part of one, a control before
 * text.
 * @param {Page} page
 * @param {string} name
 * @param {readonly Parameters<Page["getByRole"]>[0][]} roles
 */
function find(page, name, roles) {
  const tiers = [true, false].flatMap((exact) => {
    const controls = roles.map((role) => page.getByRole(role, { name, exact }));
    const labelled = page.getByLabel(name, { exact }).or(page.getByPlaceholder(name, { exact }));
    return [controls.reduce((all, one) => all.or(one)), labelled, page.getByText(name, { exact })];
  });
  return eventually(`Nothing on the page is called "${name}".`, async () => {
    for (const tier of tiers) {
      const first = tier.filter({ visible: true }).first();
      if (await first.count()) return first;
    }
  });
}

/**
 * @param {Page} page
 * @param {Locator} list
 * @param {string} option
 */
async function select(page, list, option) {
  const limit = { timeout: PATIENCE_MS };
  if (await list.evaluate((element) => element.localName === "select")) {
    return list.selectOption(option, limit);
  }
  await list.click(limit);
  return click(await find(page, option, ["option", "menuitem", "menuitemradio", "radio"]));
}

/**
 * @param {Page} page
 * @param {string} target
 * @param {string} path
 * @param {Buffer} [content]
 */
async function upload(page, target, path, content) {
  const name = path.split("/").at(-1) || "sample.txt";
  const sample = /\.(png|jpe?g|gif|webp)$/i.test(name) ? SAMPLE_IMAGE : Buffer.from("Sample\n");
  // Playwright takes an empty type from the name.
  const file = { name, mimeType: "", buffer: content ?? sample };
  const inputs = page.locator("input[type=file]");
  const named = inputs.and(page.getByLabel(target));
  if (await named.count()) return named.first().setInputFiles(file);
  if ((await inputs.count()) === 1) return inputs.setInputFiles(file);
  const opener = await find(page, target, CONTROLS);
  const limit = { timeout: PATIENCE_MS };
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser", limit),
    opener.click(limit),
  ]);
  return chooser.setFiles(file);
}

/**
 * Clicks an element, or the label that stands for an input that is hidden from sight.
 * @param {Locator} target
 */
async function click(target) {
  const shown = await target.evaluateHandle((element) => {
    const isTiny = element instanceof HTMLInputElement && element.offsetWidth <= 1;
    return (isTiny && element.labels?.[0]) || null;
  });
  return (shown.asElement() ?? target).click({ timeout: PATIENCE_MS });
}

/**
 * Whether the page, or the part that `target` names, has a text. Case and the kind of quotes do
 * not count, and a number must be whole. What is typed in a field counts only for that field.
 * @param {Page} page
 * @param {string} target
 * @param {string} text
 */
async function shows(page, target, text) {
  const part = target ? await find(page, target, [...FIELDS, ...CONTROLS]) : page.locator("body");
  // The page may be loading anew.
  await page.waitForLoadState();
  const shown = await part.evaluate(textOf, target);
  const wanted = plain(text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = wanted.replace(/^\d/, "(?<!\\d)$&").replace(/\d$/, "$&(?!\\d)");
  return new RegExp(whole.replace(/^checked$/, "\\b$&")).test(plain(shown));
}

/**
 * What an element shows. One that has only its own name stands for the block that it heads.
 * @param {HTMLElement} element
 * @param {string} name
 */
function textOf(element, name) {
  const checked = element.matches("[type=checkbox], [type=radio]")
    ? String(element.matches(":checked"))
    : element.getAttribute("aria-checked");
  if (checked) return checked === "true" ? "checked" : "unchecked";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    return element.value;
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.text ?? "";
  const isHeading = element.textContent.trim().toLowerCase() === name.toLowerCase();
  const around = element.localName === "dt" ? element.nextElementSibling : element.parentElement;
  const block = isHeading && around instanceof HTMLElement ? around : element;
  const results = [...block.querySelectorAll("input")].filter((field) => field.readOnly);
  // biome-ignore lint/performance/useDomNodeTextContent: Hidden text must not count.
  return [block.innerText, ...results.map((field) => field.value)].join(" ");
}

/** @param {string} text */
const plain = (text) =>
  text.trim().replace(/\s+/g, " ").replace(/[‘’]/g, "'").replace(/[“”]/g, '"').toLowerCase();

/**
 * @template T
 * @param {string} complaint
 * @param {() => Promise<T | undefined>} attempt
 */
async function eventually(complaint, attempt) {
  const until = Date.now() + PATIENCE_MS;
  for (;;) {
    const isLast = Date.now() > until;
    const found = await attempt();
    if (found) return found;
    if (isLast) throw new Error(complaint);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

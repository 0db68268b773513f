// Runs each scenario in this folder as a test: npx playwright test
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { firstVisitor, perform } from "./steps.js";

const FOLDER = "scenarios";

/** @param {string} path */
const readFile = (path) =>
  !path.includes("..") && existsSync(join(".", path)) ? readFileSync(join(".", path)) : undefined;

for (const file of readdirSync(FOLDER).filter((name) => name.endsWith(".scenario.json"))) {
  const { name, width = 1280, steps } = JSON.parse(readFileSync(join(FOLDER, file), "utf8"));

  test(`${name} (${file})`, async ({ page: first, browser }) => {
    /** @type {string[]} */
    const errors = [];
    /** @param {import("@playwright/test").Page} page */
    async function arrive(page) {
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("dialog", (dialog) => dialog.accept());
      await page.setViewportSize({ width, height: 800 });
      await page.goto("/");
      return page;
    }
    let page = await arrive(first);
    const visitors = new Map([[firstVisitor(steps), page]]);
    for (const step of steps) {
      if (step.action === "visitor") {
        page = visitors.get(step.value) ?? (await arrive(await browser.newPage()));
        visitors.set(step.value, page);
        continue;
      }
      // The app may save a moment after a change. slopweb waits as long for its timers.
      if (step.action === "goto" && step !== steps[0]) await page.waitForTimeout(2000);
      await test.step(Object.values(step).join(" "), () => perform(page, step, readFile));
    }
    expect(errors).toEqual([]);
  });
}

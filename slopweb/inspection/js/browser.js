// The browser's process. Each request opens one app, or one page of the web, in a fresh profile.
import { chromium } from "playwright-core";
import { openOutside } from "./outside/index.js";
import { serve } from "./requests.js";
import { tour } from "./tour.js";
import { use } from "./use.js";

const FLAGS = [
  // All traffic goes through the profile's proxy. These close the ways around a proxy.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--disable-quic",
  "--js-flags=--max-old-space-size=512",
];

/** @type {import("playwright-core").Browser | undefined} */
let browser;

async function launch() {
  const options = { executablePath: process.argv[2], args: FLAGS };
  const plain = () => chromium.launch(options);
  // Chromium's own sandbox does not start as root, nor in most containers.
  const isRoot = process.getuid?.() === 0;
  return isRoot ? plain() : chromium.launch({ ...options, chromiumSandbox: true }).catch(plain);
}

await serve(async ({ site, scenario, uploads, screenshot, patienceMs, outside }) => {
  if (!browser?.isConnected()) browser = await launch();
  if (outside) return openOutside(browser, outside);
  if (scenario) return use(browser, site, scenario, uploads, screenshot);
  return tour(browser, site, patienceMs);
});

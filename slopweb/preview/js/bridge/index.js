// Runs in the preview, before the app. It is the workspace's eyes and hands there.
import { forwardConsole } from "./console.js";
import { mindManners } from "./manners.js";
import { offerPicking } from "./picking.js";
import { keepPlace } from "./place.js";
import { reportProblems } from "./problems.js";
import { offerForgetting } from "./storage.js";

if (window.parent !== window) {
  mindManners();
  keepPlace();
  reportProblems(forwardConsole());
  offerPicking();
  offerForgetting();
}

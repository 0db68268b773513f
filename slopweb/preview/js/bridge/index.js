// Runs in the preview, before the app. It is the workspace's eyes and hands there.
import "../runtime/index.js";
import { forwardConsole } from "./console.js";
import { mindManners } from "./manners.js";
import { offerPicking } from "./picking.js";
import { keepPlace } from "./place.js";
import { reportProblems } from "./problems.js";
import { answerPings } from "./pulse.js";
import { offerSelection } from "./selection.js";
import { offerForgetting } from "./storage.js";
import { offerUpdates } from "./updates.js";

if (window.parent !== window) {
  mindManners();
  keepPlace();
  offerUpdates(reportProblems(forwardConsole()));
  answerPings();
  offerPicking();
  offerSelection();
  offerForgetting();
}

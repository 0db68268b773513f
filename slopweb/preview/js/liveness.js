// esbuild runs as a process of its own. If that dies, its library fails every later build.
import * as esbuild from "esbuild";

/** Ends the bundler, for the supervisor to start another, unless esbuild still answers. */
export async function exitIfEsbuildIsGone() {
  await esbuild.transform("").catch(() => process.exit(1));
}

// How a child process talks to slopweb: a line of JSON in, and a line of JSON out.
import { createInterface } from "node:readline";

/**
 * Answers requests one at a time, until slopweb closes the pipe. What is thrown becomes `failure`.
 * @param {(request: any) => object | Promise<object>} answer
 */
export async function serve(answer) {
  for await (const line of createInterface({ input: process.stdin })) {
    let reply;
    try {
      reply = await answer(JSON.parse(line));
    } catch (error) {
      reply = { failure: String(error instanceof Error ? error.message : error) };
    }
    await new Promise((written) => process.stdout.write(`${JSON.stringify(reply)}\n`, written));
  }
  process.exit();
}

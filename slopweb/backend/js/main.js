// The sidecar's process. It serves every app's backend, and listens on no socket of its own.
import { forget, open } from "./apps.js";
import { frames, send } from "./frames.js";
import { SYSTEM_SCHEMA } from "./lite.js";
import { Socket } from "./realtime/socket.js";

// The output is the pipe to slopweb, and what libraries log can quote visitors' data.
for (const level of /** @type {const} */ (["log", "info", "debug", "warn", "error"])) {
  console[level] = () => {};
}
// A connection that the database has ended can reject outside any request.
process.on("unhandledRejection", () => {});
process.on("uncaughtException", () => process.exit(1));

/** @type {Map<number, Socket>} */
const sockets = new Map();

/** @type {Record<string, (header: any, body: Buffer) => unknown>} */
const OPERATIONS = {
  schema: ({ id }) => send({ id }, SYSTEM_SCHEMA),

  async fetch({ id, app, method, url, headers, source }, body) {
    const request = new Request(url, {
      method,
      headers,
      body: body.length ? new Uint8Array(body) : undefined,
    });
    const response = await open(app).respond(request, source);
    const content = new Uint8Array(await response.arrayBuffer());
    send({ id, status: response.status, headers: [...response.headers] }, content);
  },

  async connect({ id, app, url }) {
    const socket = await Socket.accept(id, open(app), new URL(url));
    if (socket) sockets.set(id, socket);
    send({ id, status: socket ? 101 : 403 });
  },

  message: ({ socket, isText }, body) => sockets.get(socket)?.receive(isText ? `${body}` : body),

  disconnect({ socket }) {
    sockets.get(socket)?.leaveAll();
    sockets.delete(socket);
  },

  async forget({ id, name }) {
    await forget(name);
    send({ id });
  },
};

for await (const [header, body] of frames()) {
  (async () => OPERATIONS[header.operation](header, body))().catch((error) => {
    if (header.id) send({ id: header.id, failure: error.name });
  });
}
process.exit();

// Lends each request's transaction a connection of its own.
//
// It stands in for `reserve` of postgres.js, which goes on with a connection that the database has
// ended: that crashes the process, or runs a statement in another request's transaction.
import postgres from "postgres";

/** @typedef {{ sql: import("postgres").Sql<any>, isClosed: boolean }} Connection */

export class Transactions {
  /** @type {Connection[]} */
  #free = [];
  #options;

  /** @param {import("postgres").Sql<any>} like The pool whose server, login and types it takes. */
  constructor(like) {
    this.#options = /** @type {any} */ (like.options);
  }

  async reserve() {
    this.#free = this.#free.filter((one) => !one.isClosed);
    let connection = this.#free.pop() ?? this.#connect();
    return {
      /** @type {(query: string, parameters: any[]) => Promise<unknown>} */
      unsafe: async (query, parameters) => {
        try {
          return await run(connection, query, parameters);
        } catch (error) {
          // An idle connection is ended whenever its database is copied.
          if (query !== "begin") throw error;
          connection = this.#connect();
          return run(connection, query, parameters);
        }
      },
      release: () => this.#free.push(connection),
    };
  }

  close() {
    return Promise.all(this.#free.splice(0).map(({ sql }) => sql.end({ timeout: 0 })));
  }

  /** @returns {Connection} */
  #connect() {
    const onclose = () => {
      connection.isClosed = true;
    };
    const sql = postgres({ ...this.#options, max: 1, onclose });
    const connection = { sql, isClosed: false };
    return connection;
  }
}

/**
 * @param {Connection} connection
 * @param {string} query
 * @param {any[]} parameters
 */
async function run(connection, query, parameters) {
  try {
    if (!connection.isClosed) return await connection.sql.unsafe(query, parameters);
  } catch (error) {
    // Any other error can name the database's host.
    if (error instanceof postgres.PostgresError && !connection.isClosed) throw error;
    connection.isClosed = true;
    connection.sql.end({ timeout: 0 });
  }
  if (query === "rollback") return [];
  throw new Error("The database ended the request, as it took too long or restarted.");
}

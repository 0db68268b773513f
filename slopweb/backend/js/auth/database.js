// Runs sign-in's statements in transactions.

/**
 * @typedef {(query: string, ...parameters: unknown[]) => Promise<any[]>} Query
 * @typedef {<T>(work: (query: Query) => Promise<T>) => Promise<T>} Transact
 */

/**
 * @param {import("../transactions.js").Transactions} transactions
 * @returns {Transact}
 */
export const transacting = (transactions) => async (work) => {
  const connection = await transactions.reserve();
  /** @type {Query} */
  const query = (text, ...parameters) => /** @type {any} */ (connection.unsafe(text, parameters));
  try {
    await query("begin");
    const result = await work(query);
    await query("commit");
    return result;
  } catch (error) {
    await query("rollback");
    throw error;
  } finally {
    connection.release();
  }
};

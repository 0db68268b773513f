// Works out what each channel gets of a changed row. The database applies the policies.

/** @typedef {import("./socket.js").Channel} Channel */
/** @typedef {{ schema: string, table: string, type: string, at: string, record: any, old: any }} Change */

/**
 * Returns the payloads to send, each with the channels that get it.
 * @param {import("postgres").Sql<any>} sql
 * @param {string} messageId
 * @param {Change} change
 * @param {Channel[]} channels
 * @returns {Promise<[Channel[], object][]>}
 */
export async function deliveries(sql, messageId, change, channels) {
  const wanting = channels.flatMap((channel) =>
    channel.subscriptions
      .filter((one) => matches(one, change) && !hasExpired(channel.claims))
      .map((subscription) => ({ channel, subscription })),
  );
  // Listeners with the same claims and filter, as all strangers have, are judged once.
  const groups = [
    ...Map.groupBy(wanting, ({ channel, subscription }) =>
      JSON.stringify([channel.claims, subscription.conditions]),
    ).values(),
  ];
  if (groups.length === 0) return [];
  const listeners = groups.map(([{ channel, subscription }]) => ({
    role: channel.claims.role,
    claims: channel.claims,
    filter: subscription.conditions,
  }));
  const audience = await sql`
    SELECT * FROM slopweb.audience(${messageId}, ${JSON.stringify(listeners)}::text::jsonb)`;

  return audience.flatMap(({ places, columns, old_columns: oldColumns }) => {
    const allowed = /** @type {number[]} */ (places).flatMap((place) => groups[place]);
    const alike = Map.groupBy(allowed, ({ subscription: { id, select } }) => `${id} ${select}`);
    return [...alike.values()].map((same) => {
      const { id, select } = same[0].subscription;
      const data = {
        schema: change.schema,
        table: change.table,
        type: change.type,
        commit_timestamp: change.at,
        errors: null,
        // The client converts values by these types. Ours are in their final form already.
        columns: [],
        record: pick(pick(change.record, columns), select),
        old_record: pick(change.old, oldColumns),
      };
      /** @type {[Channel[], object]} */
      const delivery = [same.map(({ channel }) => channel), { ids: [id], data }];
      return delivery;
    });
  });
}

/**
 * @param {import("./socket.js").Subscription} subscription
 * @param {Change} change
 */
function matches({ event, schema, table }, change) {
  return (
    ["*", change.type].includes(event) &&
    ["*", change.schema].includes(schema) &&
    ["*", change.table].includes(table)
  );
}

/** @param {{ exp?: number }} claims */
const hasExpired = ({ exp = Infinity }) => exp * 1000 < Date.now();

/**
 * @param {object | null} row
 * @param {string[]} [columns]
 */
const pick = (row, columns) =>
  Object.fromEntries(Object.entries(row ?? {}).filter(([name]) => columns?.includes(name) ?? true));

// All that is known of @supabase/lite, which answers /rest, /auth and /storage. It is alpha: each
// correction here has a test in tests/backend/client.test.js.
import { App, getAuthSchemaSql, getStorageSchemaSql, setExperimental } from "@supabase/lite";
import { createPostgresConnection } from "@supabase/lite/postgres";
import { transacting } from "./auth/database.js";
import { withSignedLink } from "./auth/links.js";
import { isAuthRequest, respondToAuth } from "./auth/routes.js";
import { Files } from "./files.js";
import { send } from "./frames.js";
import { corrected } from "./storage.js";
import { Transactions } from "./transactions.js";

export const SYSTEM_SCHEMA = `${getAuthSchemaSql(false)}\n${getStorageSchemaSql(false)}`;

setExperimental("storage", true);

/**
 * A type that is read as PostgREST would send it.
 * @param {number} oid
 * @param {(text: string) => unknown} parse
 */
const type = (oid, parse) => ({ to: oid, from: [oid], serialize: String, parse });

/** @param {string} text */
const asIso = (text) => text.replace(" ", "T").replace(/(:\d\d(?:\.\d+)?[+-]\d\d)$/, "$1:00");

/** @param {string} text */
const asNumber = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);

const TYPES = {
  bytea: type(17, String),
  bigint: type(20, Number),
  numeric: type(1700, asNumber),
  timestamp: type(1114, asIso),
  timestamptz: type(1184, asIso),
};

export class Lite {
  #connection;
  #transactions;
  #app;
  #config;

  /**
   * @param {import("./apps.js").Config} config
   * @param {import("postgres").Options<{}>} pool
   */
  constructor(config, pool) {
    this.#config = config;
    const postgresOptions = { ...pool, types: TYPES };
    this.#connection = createPostgresConnection({ url: config.url, postgresOptions });
    this.#transactions = new Transactions(this.#connection.driver);
    Object.assign(this.#connection.driver, { reserve: () => this.#transactions.reserve() });
    // Otherwise it grants visitors everything, and with no policy runs requests as the owner.
    Object.assign(this.#connection, { rlsState: "active" });
    this.sql = this.#connection.driver;
    this.#app = new App({
      connection: this.#connection,
      auth: {
        enabled: true,
        jwt_secret: config.signingSecret,
        publishable_key: config.publishableKey,
        secret_key: config.secretKey,
        additional_redirect_urls: [],
        enable_anonymous_sign_ins: true,
      },
      api: { schemas: ["public"], max_rows: config.limits.rows },
      storage: { enabled: true, file_size_limit: `${config.limits.uploadBytes}B` },
      options: {
        drivers: {
          email: { send: (mail) => this.#keep(withSignedLink(mail, config.signingSecret)) },
        },
        server: { admin: false, disableStudio: true },
      },
    });
    this.#app._storageAdapter = new Files(this.sql);
  }

  /**
   * @param {Request} request
   * @param {boolean} confirmsEmail
   */
  async respond(request, confirmsEmail) {
    const { origin } = new URL(request.url);
    const { auth, api } = /** @type {any} */ (this.#app.config);
    auth.email = { ...auth.email, enable_confirmations: confirmsEmail };
    // Otherwise a change of address is confirmed at the old one alone, and proves nothing of the new.
    auth.email.double_confirm_changes = false;
    auth.site_url = api.external_url = origin;
    const lite = async (/** @type {Request} */ one) => this.#app.fetch(one);
    if (!isAuthRequest(request)) return corrected(request, lite);
    return respondToAuth(request, {
      config: this.#config,
      confirmsEmail,
      transact: transacting(this.#transactions),
      send: (mail) => this.#keep(mail),
      lite,
    });
  }

  close() {
    return Promise.all([this.sql.end({ timeout: 1 }), this.#transactions.close()]);
  }

  forgetSchema() {
    return this.#connection.clearSchemaCache();
  }

  /** @param {{ to: string, subject: string, text?: string, html?: string }} mail */
  async #keep({ to, subject, text, html }) {
    await this.sql`SELECT slopweb.add_mail(${to}, ${subject}, ${text ?? ""}, ${html ?? ""}, 'new')`;
    send({ mail: this.#config.name });
  }
}

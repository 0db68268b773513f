// Checks what a request says, and refuses it in the form that the auth client reads.
import postgres from "postgres";

const EMAIL = /^[^\s\p{C}@<>(),;:"\\]+@[^\s\p{C}@<>(),;:"\\.]+(\.[^\s\p{C}@<>(),;:"\\.]+)+$/u;
const LONGEST_EMAIL = 255;
const SHORTEST_PASSWORD = 6;
/** bcrypt reads no more bytes than this. */
const LONGEST_PASSWORD = 72;

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} code One of the client's error codes.
   * @param {string} message
   * @param {object} [details]
   */
  constructor(status, code, message, details) {
    super(message);
    this.status = status;
    this.code = code;
    this.details = details;
  }

  /**
   * Returns the refusal that stands for an error. One that is no fault of the request or of the
   * app's SQL is thrown again.
   * @param {unknown} error
   * @param {boolean} tellsCause Whether the caller may read what the app's triggers have raised.
   */
  static from(error, tellsCause = false) {
    if (error instanceof Refusal) return error;
    if (!(error instanceof postgres.PostgresError)) throw error;
    if (error.constraint_name === "users_email_partial_key") return emailExists();
    if (error.constraint_name === "users_phone_key") {
      return new Refusal(422, "phone_exists", "A user with this phone number already exists");
    }
    const cause = tellsCause ? `: ${error.message}` : "";
    return new Refusal(500, "unexpected_failure", `Database error saving the user${cause}`);
  }

  response() {
    const { status, code, message, details } = this;
    return Response.json({ code, error_code: code, msg: message, ...details }, { status });
  }
}

/** @param {string} message */
export const invalid = (message) => new Refusal(400, "validation_failed", message);

export const emailExists = () =>
  new Refusal(422, "email_exists", "A user with this email address has already been registered");

export const noSuchUser = () => new Refusal(404, "user_not_found", "User not found");

/** @param {unknown} given */
export function emailOf(given) {
  if (typeof given !== "string" || given.length > LONGEST_EMAIL || !EMAIL.test(given)) {
    throw invalid("Unable to validate email address: invalid format");
  }
  return given.toLowerCase();
}

/** @param {unknown} given */
export function passwordHashOf(given) {
  if (typeof given !== "string" || Buffer.byteLength(given) > LONGEST_PASSWORD) {
    throw invalid(`A password is a text of up to ${LONGEST_PASSWORD} bytes.`);
  }
  if (given.length < SHORTEST_PASSWORD) {
    const message = `Password should be at least ${SHORTEST_PASSWORD} characters.`;
    throw new Refusal(422, "weak_password", message, { weak_password: { reasons: ["length"] } });
  }
  const { password } = /** @type {any} */ (globalThis).Bun;
  return password.hash(given, { algorithm: "bcrypt", cost: 10 });
}

/**
 * Returns metadata with these changes, in which null removes a key.
 * @param {unknown} changes
 * @param {object | null} [metadata]
 */
export function metadataOf(changes, metadata) {
  if (typeof (changes ?? {}) !== "object" || Array.isArray(changes)) {
    throw invalid("Metadata must be an object.");
  }
  const merged = Object.entries({ ...metadata, ...Object(changes) });
  return Object.fromEntries(merged.filter(([, value]) => value !== null));
}

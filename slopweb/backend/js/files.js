// Keeps the bytes of stored files in the app's own database, so that any process can serve them.
import { createHash } from "node:crypto";

/** @typedef {NonNullable<import("@supabase/lite").App["_storageAdapter"]>} Adapter */

/** @implements {Adapter} */
export class Files {
  /** @param {import("postgres").Sql<any>} sql */
  constructor(sql) {
    this.driver = sql;
  }

  /** @type {Adapter["uploadObject"]} */
  async uploadObject(bucket, name, _version, body, mediaType, cacheControl) {
    const content = Buffer.from(await new Response(/** @type {BodyInit} */ (body)).arrayBuffer());
    const etag = `"${createHash("md5").update(content).digest("hex")}"`;
    const hex = `\\x${content.toString("hex")}`;
    // An upload that was refused at the last moment, or cut off, has left bytes with no row.
    await this.driver`
      DELETE FROM slopweb.files f WHERE changed_at < now() - interval '10 minutes' AND NOT EXISTS (
        SELECT FROM slopweb.stored WHERE (bucket, name, etag) = (f.bucket, f.name, f.etag)
      )`;
    const [file] = await this.driver`
      INSERT INTO slopweb.files (bucket, name, etag, media_type, cache_control, content)
      VALUES (${bucket}, ${name}, ${etag}, ${mediaType}, ${cacheControl}, ${hex})
      ${this.#orReplace()}`;
    return metadataOf(file);
  }

  /** @type {Adapter["copyObject"]} */
  async copyObject(bucket, name, _version, toBucket, toName) {
    const [file] = await this.driver`
      INSERT INTO slopweb.files (bucket, name, etag, media_type, cache_control, content)
      SELECT ${toBucket}, ${toName}, etag, media_type, cache_control, content
      FROM slopweb.stored WHERE bucket = ${bucket} AND name = ${name}
      ${this.#orReplace()}`;
    return { httpStatusCode: 200, ...metadataOf(file) };
  }

  /** @type {Adapter["headObject"]} */
  async headObject(bucket, name) {
    const [file] = await this.driver`
      SELECT etag, media_type, cache_control, changed_at, length(content) AS size
      FROM slopweb.stored WHERE bucket = ${bucket} AND name = ${name}`;
    return metadataOf(file);
  }

  /** @type {Adapter["getObject"]} */
  async getObject(bucket, name) {
    const [file] = await this.driver`
      SELECT *, length(content) AS size FROM slopweb.stored WHERE bucket = ${bucket} AND name = ${name}`;
    const metadata = metadataOf(file);
    const body = Buffer.from(file.content.slice("\\x".length), "hex");
    return { httpStatusCode: 200, metadata, body };
  }

  /** A trigger deletes the bytes, together with their row. */
  async deleteObject() {}

  async deleteObjects() {}

  /** @returns {Promise<string>} */
  async privateAssetUrl() {
    throw new Error("Images are not transformed.");
  }

  #orReplace() {
    return this.driver`
      ON CONFLICT (bucket, name, etag) DO UPDATE SET
        media_type = excluded.media_type, cache_control = excluded.cache_control, changed_at = now()
      RETURNING etag, media_type, cache_control, changed_at, length(content) AS size`;
  }
}

/** @param {import("postgres").Row} [file] */
function metadataOf(file) {
  if (!file)
    throw new Error("The file has a row, which SQL or an import has made, but no content.");
  return {
    mimetype: file.media_type,
    cacheControl: file.cache_control,
    eTag: file.etag,
    lastModified: new Date(file.changed_at),
    size: file.size,
    contentLength: file.size,
  };
}

// Corrects the answers of @supabase/lite that the storage client cannot read.

/** @typedef {(request: Request) => Promise<Response>} Answer It applies the visitor's policies. */

const MOST_FILES = 100_000;
const MOST_SIGNED = 1000;

/**
 * @param {Request} request
 * @param {Answer} answer
 */
export function corrected(request, answer) {
  const [, path = ""] = new URL(request.url).pathname.split(/^\/storage\/v1\/object\//);
  if (request.method !== "POST") return answer(request);
  if (path.startsWith("list/")) return listing(request, answer);
  if (/^sign\/[^/]+$/.test(path)) return signedMany(request, answer);
  return /^(upload\/)?sign\//.test(path) ? signed(request, answer) : answer(request);
}

/**
 * Gives a signed URL the names that the client reads, and takes off the prefix that it adds.
 * @param {Request} request
 * @param {Answer} answer
 */
async function signed(request, answer) {
  const response = await answer(request);
  if (!response.ok) return response;
  const { signedUrl, token } = await response.json();
  const url = signedUrl.replace("/storage/v1", "");
  return Response.json({ url, signedURL: url, token });
}

/**
 * Signs paths one by one, as the route for many takes its bucket for a path.
 * @param {Request} request
 * @param {Answer} answer
 */
async function signedMany(request, answer) {
  const { paths, expiresIn } = (await request.json().catch(() => null)) ?? {};
  if (!Array.isArray(paths) || paths.length > MOST_SIGNED) {
    return Response.json({ message: `Send up to ${MOST_SIGNED} paths.` }, { status: 400 });
  }
  const options = { method: "POST", headers: request.headers, body: JSON.stringify({ expiresIn }) };
  const results = [];
  for (const path of paths) {
    const one = new Request(`${request.url}/${encodeURI(path)}`, options);
    const { signedURL = null, message = null } = await (await signed(one, answer)).json();
    results.push({ path, signedURL, error: message });
  }
  return Response.json(results);
}

/**
 * Lists one folder, where the answer has the full paths of all that is below it.
 * @param {Request} request
 * @param {Answer} answer
 */
async function listing(request, answer) {
  const wanted = await request.json().catch(() => null);
  const { prefix = "", search = "", limit = 100, offset = 0, sortBy } = wanted ?? {};
  const folder = String(prefix).replace(/([^/])$/, "$1/");
  const body = JSON.stringify({ prefix: folder, sortBy, limit: MOST_FILES });
  const response = await answer(new Request(request, { body }));
  if (!response.ok) return response;

  const [folders, files] = [new Map(), /** @type {{ name: string }[]} */ ([])];
  for (const file of await response.json()) {
    if (!file.name.startsWith(folder)) continue;
    const [name, ...below] = file.name.slice(folder.length).split("/");
    if (!name.toLowerCase().startsWith(String(search).toLowerCase())) continue;
    if (below.length) folders.set(name, { name, id: null, metadata: null, created_at: null });
    else files.push({ ...file, name });
  }
  return Response.json([...folders.values(), ...files].slice(offset, offset + limit));
}

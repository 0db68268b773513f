// Build errors, as the model and the user read them: a message, with its file and line.

const MOST = 20;

export class Problem extends Error {
  constructor(message, file, line) {
    super(message);
    this.errors = [{ text: message, location: file ? { file, line } : null }];
  }
}

export function describe(error) {
  const messages = error.errors ?? [{ text: String(error.message ?? error) }];
  return messages.slice(0, MOST).map(({ text, location }) => ({
    message: text
      .replace(/^No matching export in "\w+:\/?(.+?)" for import (".+")$/, "$1 has no export $2")
      .toWellFormed(),
    file: location?.file.replace(/^\w+:\/?/, "") ?? null,
    line: location?.line ?? null,
    source: location?.lineText?.trim().slice(0, 200).toWellFormed() || null,
  }));
}

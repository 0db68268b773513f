// The module that an app's import of a package resolves to. Naming each export makes an import
// of one that does not exist a build error, with a file and a line, rather than a blank page.

export function shim({ specifier, url, styleUrl, names, commonJs }, sources) {
  const from = JSON.stringify(url);
  const lines = styleUrl ? [`import ${JSON.stringify(styleUrl)};`] : [];
  if (names?.length === 0) {
    lines.push(`import ${from};`);
  } else if (!commonJs) {
    const wanted = names.filter(mayBeImported(specifier, sources));
    lines.push(...wanted.map((name) => `export { ${JSON.stringify(name)} } from ${from};`));
    lines.push("export {};");
  } else if (names) {
    lines.push(`import all from ${from}; export default all; export const { ${names} } = all;`);
  } else {
    lines.push(`import all from ${from}; module.exports = all;`);
  }
  return lines.join("\n");
}

/** A set of icons has thousands of exports, and to list them all would be most of a build's time. */
function mayBeImported(specifier, sources) {
  const words = new Set(["default"]);
  for (const [path, text] of sources.files) {
    if (!/\.m?[jt]sx?$/.test(path) || !text?.includes(specifier)) continue;
    const before = text.split(specifier).slice(0, -1);
    if (!before.every((code) => /\}\s*from\s*["']$/.test(code.slice(-40)))) return () => true;
    for (const word of text.split(/[^\w$]+/)) words.add(word);
  }
  return (name) => words.has(name) || /[^\w$]/.test(name);
}

// The Tailwind plugins that an app may name. They are our own copies, and the only ones that run.
export const PLUGINS = [
  "tailwindcss-animate",
  "@tailwindcss/typography",
  "@tailwindcss/forms",
  "@tailwindcss/aspect-ratio",
  "@tailwindcss/container-queries",
];

export async function loadPlugin(name) {
  if (!PLUGINS.includes(name)) throw new Error(notAvailable(name));
  return (await import(name)).default;
}

export const notAvailable = (name) =>
  `"${name}" is not available to Tailwind here. These plugins are: ${PLUGINS.join(", ")}.`;

// The components that slopweb/ui/islands.py wraps.
import "@fontsource-variable/inter";

export { Ago, Elapsed } from "./clocks.jsx";
export { Composer } from "./Composer.jsx";
export { ConnectionNotice, Loaded } from "./connection.jsx";
export { Disclosure, DisclosureButton, DisclosurePanel } from "./Disclosure.jsx";
export { Follow, Morph, Panel } from "./layout.jsx";
export { Preview } from "./Preview.jsx";
export { CopyButton, Text } from "./Text.jsx";

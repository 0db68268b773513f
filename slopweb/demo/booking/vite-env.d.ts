// What the bundler gives an app, for the demos' source.
interface ImportMeta {
  env: Record<string, string>;
}

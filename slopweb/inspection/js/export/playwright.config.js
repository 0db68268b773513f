// Runs the app's scenarios. Once, before that: npm install && npx playwright install chromium
import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "scenarios",
  use: {
    baseURL: "http://localhost:4179",
    locale: "en-US",
    // Set CHROMIUM to use a browser that is already installed.
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
  webServer: { command: "npx vite build && npx vite preview --port 4179 --strictPort", port: 4179 },
});

import { defineConfig } from "@playwright/test";

const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

export default defineConfig({
  testDir: "tests",
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    launchOptions: { executablePath: process.env.CHROMIUM_BIN && `${process.env.CHROMIUM_BIN}/chromium`, args: QUIET },
  },
});

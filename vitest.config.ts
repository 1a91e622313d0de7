import { defineConfig } from "vitest/config";

const expect = { requireAssertions: true, poll: { timeout: 30_000, interval: 25 } };
// Vite leaves .cts files alone unless it is told otherwise.
const oxc = { include: /\.c?ts$/ };
const project = (name, include, more) => ({ oxc, test: { name, include, expect, ...more } });
const withServer = {
  globalSetup: "test/helpers/temporal-setup.ts",
  testTimeout: 90_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: "test/helpers/build-setup.ts",
    // Workflows and commands reach the source by no import that a watcher could follow.
    forceRerunTriggers: ["**/src/**"],
    projects: [
      project("unit", ["test/**/*.test.ts"], {
        exclude: ["**/*.{temporal,slow,real,browser,package,postgres,clients}.test.ts"],
        testTimeout: 30_000,
      }),
      project("temporal", ["test/**/*.temporal.test.ts"], withServer),
      project("slow", ["test/**/*.slow.test.ts"], withServer),
      project("schedulers", ["test/**/*.real.test.ts"], withServer),
      project("browser", ["test/**/*.browser.test.ts"], withServer),
      project("postgres", ["test/**/*.postgres.test.ts"], {
        testTimeout: 90_000,
        hookTimeout: 900_000,
      }),
      project("clients", ["test/**/*.clients.test.ts"], { ...withServer, testTimeout: 300_000 }),
      project("package", ["test/**/*.package.test.ts"], { ...withServer, testTimeout: 600_000 }),
    ],
  },
});

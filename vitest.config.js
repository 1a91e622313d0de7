import { defineConfig } from "vitest/config";

const project = (name, include, more) => ({ test: { name, include, ...more } });
const withServer = {
  globalSetup: "test/support/temporal-setup.js",
  testTimeout: 90_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 25 } },
    projects: [
      project("unit", ["test/**/*.test.js"], {
        exclude: ["**/*.{temporal,real,browser,package}.test.js"],
        testTimeout: 30_000,
      }),
      project("temporal", ["test/**/*.temporal.test.js"], withServer),
      project("schedulers", ["test/**/*.real.test.js"], withServer),
      project("browser", ["test/**/*.browser.test.js"], withServer),
      project("package", ["test/**/*.package.test.js"], { ...withServer, testTimeout: 600_000 }),
    ].map((each) => ({ extends: true, ...each })),
  },
});

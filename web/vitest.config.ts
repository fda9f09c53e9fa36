import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/*.test.ts"],
    setupFiles: ["test/support/websocket.ts"],
    // Each file starts its own PostgreSQL and Redis, and some a browser.
    fileParallelism: false,
    // Only a failing test waits this long.
    hookTimeout: 120_000,
    testTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});

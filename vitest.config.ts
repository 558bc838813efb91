import { defineConfig } from "vitest/config";

/** Only a hang takes this long, on any machine. */
export const HANG = 30 * 60_000;

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    maxWorkers: "100%",
    testTimeout: HANG,
    hookTimeout: HANG,
  },
});

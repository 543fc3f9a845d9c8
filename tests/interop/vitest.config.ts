import { defineConfig } from "vitest/config";
import usual from "../vitest.config.ts";

export default defineConfig({
  test: { ...usual.test, include: ["interop/*.interop.ts"], testTimeout: 180_000, reporters: "verbose" },
});

import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig({ ignores: [".tools", "output"] }, js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  // Vitest's matchers, such as `expect.stringContaining`, are typed `any`.
  rules: { "@typescript-eslint/no-unsafe-assignment": "off" },
});

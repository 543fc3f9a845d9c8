import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  resolve: { alias: { $lib: "/src/lib" } },
  build: {
    // The first WebKit with `light-dark()`, on which both themes rest.
    target: "safari17.5",
    rolldownOptions: { input: ["index.html", "prompt.html"] },
  },
});

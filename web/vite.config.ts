import { defineConfig } from "vite";
import relay from "vite-plugin-relay";

const tributary = process.env.TRIBUTARY_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  plugins: [relay],
  build: {
    rolldownOptions: {
      input: ["index.html", "playground.html"],
      // Libraries say "use client" for the sake of server rendering, which there is none of here.
      checks: { moduleLevelDirective: false },
    },
    // GraphiQL's editor is several megabytes, and only the playground loads it.
    chunkSizeWarningLimit: 5000,
    reportCompressedSize: false,
  },
  // `npm run dev` reloads as you edit, against a running `tributary dev`.
  server: { proxy: { "/graphql": { target: tributary, ws: true }, "/demo": tributary } },
});

import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  plugins: [react(), tailwind()],
  server: { proxy: { "/api": { target: "http://127.0.0.1:8000", changeOrigin: false } } },
  build: {
    outDir: "../src/recall/server/built",
    assetsInlineLimit: 0, // The content security policy takes no fonts as data.
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    rollupOptions: { input: ["index.html", "docs.html"] },
  },
});

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";

// The repository has no node_modules: npx puts these beside the eslint that it runs.
const require = createRequire(realpathSync(process.argv[1]));
const js = require("@eslint/js");
const globals = require("globals");

export default [
  { ignores: ["data/", "dist/", "out/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-eval": "error", "no-implied-eval": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["scripts/**"], languageOptions: { globals: globals.node } },
];

import js from "@eslint/js";

export default [
  js.configs.recommended,
  { languageOptions: { sourceType: "commonjs", globals: { __dirname: "readonly" } } },
  { files: ["**/*.mjs"], languageOptions: { sourceType: "module" } },
];

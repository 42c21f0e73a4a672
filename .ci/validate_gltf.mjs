// Runs Khronos' validator on binary glTF files, and fails if any has an error.
// Usage: NODE_PATH=FOLDER/node_modules node validate_gltf.mjs FILE...

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";

/** @typedef {{ severity: number, code: string, message: string, pointer?: string }} Issue */
/** @typedef {{ issues: { numErrors: number, messages: Issue[] } }} Report */

/** @type {{ validateBytes(bytes: Uint8Array, options: object): Promise<Report> }} */
const validator = createRequire(import.meta.url)("gltf-validator");

const ERROR = 0;
const MOST_SHOWN = 5;

const files = process.argv.slice(2);
let failed = 0;
for (const file of files) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(file)), {
    maxIssues: 0,
    externalResourceFunction: () => Promise.reject(new Error("it is not embedded")),
  });
  for (const issue of issues.messages.filter(({ severity }) => severity === ERROR).slice(0, MOST_SHOWN)) {
    process.stdout.write(`${file}: ${issue.pointer ?? ""}: ${issue.code}: ${issue.message}\n`);
  }
  failed += issues.numErrors > 0 ? 1 : 0;
}
process.stdout.write(`${files.length - failed} valid, ${failed} with errors\n`);
process.exitCode = failed > 0 || files.length === 0 ? 1 : 0;

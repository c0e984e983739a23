// Usage: node validate-glb.mjs PATH...
// Fails if the Khronos validator finds an error in any GLB at or under a path, or if there is no GLB.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import validator from 'gltf-validator';

const ERROR_SEVERITY = 0;
const MAX_PRINTED_ERRORS = 5;

/** @param {string} path @returns {string[]} */
function listGlbFiles(path) {
  if (!statSync(path).isDirectory()) return [path];
  const glbNames = readdirSync(path, { recursive: true }).filter((name) => name.endsWith('.glb'));
  return glbNames.sort().map((name) => join(path, name));
}

const glbPaths = process.argv.slice(2).flatMap(listGlbFiles);
let invalidCount = 0;
for (const glbPath of glbPaths) {
  const errors = await validator.validateBytes(readFileSync(glbPath), { maxIssues: 0 }).then(
    ({ issues }) => issues.messages.filter(({ severity }) => severity === ERROR_SEVERITY),
    (reason) => [{ code: 'UNREADABLE', message: reason }],
  );
  for (const { code, pointer = '', message } of errors.slice(0, MAX_PRINTED_ERRORS)) {
    console.error(`${glbPath}: ${code} ${pointer}: ${message}`);
  }
  if (errors.length > 0) invalidCount += 1;
}
console.log(`${glbPaths.length - invalidCount} valid, ${invalidCount} invalid`);
process.exitCode = glbPaths.length > 0 && invalidCount === 0 ? 0 : 1;

// Converts a case to jobs for the drivers.
//
// A job has an `operation` (`load`, `fetch`, `stage` or `wardrobe`), the load `settings`, an
// optional `outfit` text, and `inputs`. Each input has a `role` and a `name`, which is a path or a
// URL unless the input also has `bytes`.

import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Returns the content and HTTP response fields of a case's file; see cases/index.js. */
function parseFile(file) {
  const fileFields =
    typeof file === 'string' || ArrayBuffer.isView(file) ? { content: file } : file;
  return {
    status: 200,
    ...fileFields,
    bytes: new Uint8Array(Buffer.from(fileFields.content ?? '')),
  };
}

/** Writes a case's files into `directory`, and serves them from `server` under `urlPath`. */
export function publishFiles({ files }, directory, server, urlPath) {
  for (const [name, file] of Object.entries(files)) {
    const { bytes, status, headers, linkTarget } = parseFile(file);
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    if (linkTarget) symlinkSync(linkTarget, path);
    else writeFileSync(path, bytes);
    server.routes.set(`${urlPath}/${name}`, (response) =>
      response.writeHead(status, { 'content-length': bytes.length, ...headers }).end(bytes),
    );
  }
}

/** Creates the job for `testCase` and `sourceKind`. Input names start with `namePrefix`. */
export function createJob(testCase, sourceKind, namePrefix) {
  const { operation, files, settings = {}, outfit, roles = {} } = testCase;
  const inputNames = testCase.inputs ?? Object.keys(files).slice(0, 1);
  if (sourceKind === 'fetch') {
    const servedNames = [...new Set([...inputNames, ...Object.keys(files)])].filter(
      (name) => files[name],
    );
    const inputs = servedNames.map((name) => ({
      ...parseFile(files[name]),
      name: namePrefix + name,
    }));
    return { operation: 'fetch', settings, inputs };
  }
  const inputs = inputNames.map((name) => ({
    role: roles[name] ?? (name.endsWith('.json') ? 'manifest' : 'parts'),
    name: namePrefix + name,
    bytes: sourceKind === 'memory' ? parseFile(files[name]).bytes : undefined,
  }));
  return { operation, settings, outfit, inputs };
}

// With `node --import`, resolves `three` to the oldest supported release, in Node and in pages.

import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  process.env.THREE_PACKAGE = 'three-oldest';
  register(import.meta.url);
}

/** Node's module resolution hook. */
export function resolve(specifier, context, nextResolve) {
  return nextResolve(specifier.replace(/^three(?=\/|$)/, 'three-oldest'), context);
}

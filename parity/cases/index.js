// The parity cases. Expected values come from the guides in docs/ and from arithmetic on the
// inputs, never from the output of a host.
//
// A case has these fields:
//   name, operation  `operation` is `load`, `stage` or `wardrobe`.
//   sources          Some of `disk`, `url`, `memory` and `fetch`. Each host runs those it accepts.
//   files            For each path: text, bytes, `{ content, status, headers }` or `{ linkTarget }`.
//   inputs, roles    The paths to open (default: the first file), and their wardrobe roles.
//   settings, outfit The load settings, and the outfit text to apply.
//   expected         Fields of the normalized record. A RegExp matches a string.

import { createLoadCases } from './load.js';
import { STAGE_CASES } from './stage.js';
import { WARDROBE_CASES } from './wardrobe.js';

/** `crossOriginUrl` is the origin of a server that has `/shape.bin` and must receive no request. */
export function createCases(crossOriginUrl) {
  const assignOperation = (operation, cases) =>
    cases.map((testCase) => ({ operation, ...testCase }));
  return [
    ...assignOperation('load', createLoadCases(crossOriginUrl)),
    ...assignOperation('stage', STAGE_CASES),
    ...assignOperation('wardrobe', WARDROBE_CASES),
  ];
}

// Copies `extras` to the `userData` of three.js objects, as `GLTFLoader` does.

import type { Extras } from '../model.js';

/** Adds the properties of `extras` to `target.userData`, if `extras` is an object. */
export function addUserData(target: { userData: object }, extras: Extras): void {
  // Unlike `Object.assign`, spreading keeps a property named `__proto__` as data.
  if (extras && typeof extras === 'object') target.userData = { ...target.userData, ...extras };
}

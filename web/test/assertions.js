import assert from 'node:assert/strict';

/** Asserts that each element of `actual` is within `tolerance` of that of `expected`. */
export function assertNear(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  for (const [index, expectedValue] of expected.entries()) {
    if (Math.abs(actual[index] - expectedValue) <= tolerance) continue;
    assert.fail(`element ${index} is ${actual[index]}: expected ${expectedValue} ± ${tolerance}`);
  }
}

/** Compares 8-bit sRGB channels. The tolerance is the 4% specular reflectance of a dielectric. */
export function assertColors(actual, expected) {
  const toLinear = (channel) => (channel / 255) ** 2.2;
  assertNear(actual.map(toLinear), expected.map(toLinear), 0.04);
}

// Cases for the floating origin. It is zero unless the centre of the first model is over 4 km
// away, and is then the multiple of 256 m that is nearest to that centre.

import { createObj } from '../fixtures.js';

const SURVEY_MIN_POSITION = [39512345, 412, -4123455];
/** The centre is `SURVEY_MIN_POSITION` + 0.5, which is 256 m × (154345.1, 1.6, -16107.2). */
const SURVEY_ORIGIN = [154345 * 256, 2 * 256, -16107 * 256];

function createCase(name, minPositions, expected, settings) {
  const fileEntries = minPositions.map((minPosition, index) => [
    `model${index}.obj`,
    createObj({ minPosition }),
  ]);
  const files = Object.fromEntries(fileEntries);
  const inputs = Object.keys(files);
  const sources = ['disk', 'url'];
  return { name: `floating origin: ${name}`, sources, files, inputs, settings, expected };
}

export const STAGE_CASES = [
  createCase('remains zero at 3.9 km', [[3900, 0, 0]], { origin: [0, 0, 0], modelCount: 1 }),
  createCase('is rebased at 4.2 km', [[4200, 0, 0]], { origin: [16 * 256, 0, 0], modelCount: 1 }),
  createCase('is determined by the first model', [SURVEY_MIN_POSITION, [0, 0, 0]], {
    origin: SURVEY_ORIGIN,
    modelCount: 2,
  }),
  createCase(
    'is recomputed after a load in replace mode',
    [[4200, 0, 0], SURVEY_MIN_POSITION],
    { origin: SURVEY_ORIGIN, modelCount: 1 },
    { mode: 'replace' },
  ),
];

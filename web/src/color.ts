// The colour values that the API accepts.

import { createError } from './error.js';

/** A CSS colour, a number such as `0xff0000`, or a three.js `Color`. */
export type ColorValue = string | number | { getHexString(): string };

/** The core parses only CSS. */
export function toCssColor(color: ColorValue | null | undefined): string | null {
  if (color === null || color === undefined) return null;
  if (typeof color === 'string') return color;
  if (typeof color === 'object' && 'getHexString' in color) return `#${color.getHexString()}`;
  if (Number.isInteger(color) && color >= 0 && color <= 0xffffff) {
    return `#${color.toString(16).padStart(6, '0')}`;
  }
  const expectedTypes = 'a CSS colour, an integer from 0 to 0xffffff, or a three.js Color';
  throw createError(
    'invalid_option',
    `invalid \`color\` ${String(color)}: expected ${expectedTypes}`,
  );
}

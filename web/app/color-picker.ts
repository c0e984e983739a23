// A colour input with a button that restores the original colours.

import { createElement, createIconButton } from './dom.js';
import { setLabel } from './i18n/index.js';

export interface ColorPicker {
  swatch: HTMLInputElement;
  resetButton: HTMLElement;
  setColor(color: string | null): void;
}

/** `name` is that of the model or slot, for the labels. A reset calls `onChange` with `null`. */
export function createColorPicker(
  name: string,
  onChange: (color: string | null) => void,
): ColorPicker {
  const swatch = createElement('input', { type: 'color', className: 'swatch' });
  swatch.oninput = () => onChange(swatch.value);
  const resetButton = createIconButton('reset', 'resetColor', { name }, () => {
    swatch.focus();
    onChange(null);
  });
  const setColor = (color: string | null) => {
    swatch.value = color?.slice(0, '#rrggbb'.length) ?? '#ffffff';
    swatch.classList.toggle('is-unset', !color);
    resetButton.hidden = !color;
  };
  setColor(null);
  return { swatch: setLabel(swatch, 'colorLabel', { name }), resetButton, setColor };
}

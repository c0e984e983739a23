// The controls of one slot: a radio group of variant thumbnails, and a colour picker.

import type { Outfit, Slot } from 'meshwright';
import { createColorPicker } from '../color-picker.js';
import { createElement, createText } from '../dom.js';
import { setLabel } from '../i18n/index.js';
import { createIcon } from '../icons.js';
import type { ThumbnailRenderer } from './thumbnails.js';

export interface SlotRow {
  element: HTMLElement;
  setOutfit(outfit: Outfit): void;
}

interface SlotListeners {
  onVariantChange(variant: string | null): void;
  onTintChange(color: string | null): void;
}

export function createSlotRow(
  { name, variants }: Slot,
  thumbnailRenderer: ThumbnailRenderer,
  listeners: SlotListeners,
): SlotRow {
  const radioButtonsByVariant = new Map<string | null, HTMLInputElement>();
  const createVariantOption = (variant: string | null) => {
    const radioButton = createElement('input', {
      type: 'radio',
      name: `slot ${name}`,
      onchange: () => listeners.onVariantChange(variant),
    });
    if (variant === null) setLabel(radioButton, 'emptySlot');
    else radioButton.ariaLabel = radioButton.title = variant;
    radioButtonsByVariant.set(variant, radioButton);
    const image =
      variant === null ? createIcon('none') : thumbnailRenderer.createCanvas(name, variant);
    return createElement('label', { className: 'variant' }, image, radioButton);
  };
  const optionElements = [...variants, null].map(createVariantOption);
  const { swatch, resetButton, setColor } = createColorPicker(name, listeners.onTintChange);
  const [heading, variantNameElement] = [createElement('h3', {}, name), createElement('small')];
  const element = createElement(
    'div',
    { className: 'slot' },
    createElement('div', { className: 'row' }, heading, variantNameElement, resetButton, swatch),
    createElement(
      'div',
      { className: 'variants', role: 'radiogroup', ariaLabel: name },
      ...optionElements,
    ),
  );
  return {
    element,
    setOutfit({ wear, tints = {} }) {
      setColor(Object.hasOwn(tints, name) ? tints[name] : null);
      const variant = wear[name];
      (radioButtonsByVariant.get(variant) as HTMLInputElement).checked = true;
      variantNameElement.replaceChildren(variant ?? createText('span', 'emptySlot'));
    },
  };
}

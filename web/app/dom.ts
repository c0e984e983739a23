// DOM helpers. Strings only become text nodes, so a name from a file is never parsed as HTML.

import { type MessageKey, type MessageValues, setLabel, setText } from './i18n/index.js';
import { createIcon, type IconName } from './icons.js';

type ElementsByTag = HTMLElementTagNameMap;

export function createElement<Tag extends keyof ElementsByTag>(
  tag: Tag,
  properties: Partial<ElementsByTag[Tag]> = {},
  ...children: (Node | string)[]
): ElementsByTag[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Creates an element that contains the localized message `messageKey`. */
export function createText<Tag extends keyof ElementsByTag>(
  tag: Tag,
  messageKey: MessageKey,
  placeholderValues?: MessageValues,
): ElementsByTag[Tag] {
  return setText(createElement(tag), messageKey, placeholderValues);
}

/** `selector` must match an element of index.html. */
export function getElement<T extends Element = HTMLElement>(selector: string): T {
  return document.querySelector(selector) as T;
}

export function createIconButton(
  iconName: IconName,
  labelKey: MessageKey,
  placeholderValues: MessageValues,
  onclick: () => void,
): HTMLElement {
  const button = createElement('button', { className: 'button-icon button-subtle', onclick });
  return setIcon(button, iconName, labelKey, placeholderValues);
}

export function setIcon(
  button: HTMLElement,
  iconName: IconName,
  labelKey: MessageKey,
  placeholderValues?: MessageValues,
): HTMLElement {
  button.replaceChildren(createIcon(iconName));
  return setLabel(button, labelKey, placeholderValues);
}

export const prefersReducedMotion = (): boolean => matchMedia('(prefers-reduced-motion)').matches;

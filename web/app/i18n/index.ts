// Localization. Elements store their message key in `dataset`, so a language change can update them.

import { en, type MessageKey } from './en.js';
import { zh } from './zh.js';

export type { MessageKey };
export type Language = 'en' | 'zh';
export type MessageValues = Record<string, string | number>;

let currentLanguage: Language = 'en';

export const getLanguage = (): Language => currentLanguage;
export const isMessageKey = (name: string): name is MessageKey => Object.hasOwn(en, name);

export function setLanguage(language: Language): void {
  currentLanguage = language;
  document.documentElement.lang = { en: 'en', zh: 'zh-Hans' }[language];
  document.querySelectorAll<HTMLElement>('[data-text], [data-label]').forEach(localizeElement);
}

/** Makes the message `messageKey` the last child of `element`. */
export function setText<T extends HTMLElement>(
  element: T,
  messageKey: MessageKey,
  placeholderValues: MessageValues = {},
): T {
  Object.assign(element.dataset, { text: messageKey, values: JSON.stringify(placeholderValues) });
  return localizeElement(element);
}

/** Makes the message `messageKey` the accessible name of a control that has no visible text. */
export function setLabel<T extends HTMLElement>(
  element: T,
  messageKey: MessageKey,
  placeholderValues: MessageValues = {},
): T {
  Object.assign(element.dataset, { label: messageKey, values: JSON.stringify(placeholderValues) });
  return localizeElement(element);
}

function formatMessage(messageKey: MessageKey, placeholderValues: MessageValues): string {
  const pluralForms = { en, zh }[currentLanguage][messageKey].split('|');
  const template = pluralForms.at(placeholderValues.count === 1 ? 0 : -1) as string;
  return template.replace(/\{(\w+)\}/g, (_, placeholderName: string) =>
    placeholderValues[placeholderName].toLocaleString(currentLanguage),
  );
}

function localizeElement<T extends HTMLElement>(element: T): T {
  const { text: textKey, label: labelKey, values: valuesJson = '{}' } = element.dataset;
  const message = formatMessage((textKey ?? labelKey) as MessageKey, JSON.parse(valuesJson));
  if (textKey) {
    if (element.lastChild instanceof Text) element.lastChild.remove();
    element.append(message);
  } else {
    element.ariaLabel = message;
    if (element.matches('button, [type=color]')) element.title = message;
    else if (element instanceof HTMLInputElement) element.placeholder = message;
  }
  return element;
}

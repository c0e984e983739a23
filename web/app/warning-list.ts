// A collapsible list of the warnings of a model or a wardrobe.

import type { Warning } from 'meshwright';
import { createElement, createText } from './dom.js';
import { isMessageKey } from './i18n/index.js';

/** Returns no element if `warnings` is empty. With `isExpanded`, the list starts open. */
export function createWarningList(warnings: Warning[], isExpanded = false): HTMLElement[] {
  if (warnings.length === 0) return [];
  const summary = createText('summary', 'warningCount', { count: warnings.length });
  const listElement = createElement('ul', {}, ...warnings.map(createWarningItem));
  return [
    createElement('details', { className: 'warnings', open: isExpanded }, summary, listElement),
  ];
}

/** The item has a localized explanation, followed by the core's English message. */
function createWarningItem({ kind, message, line, count }: Warning): HTMLElement {
  const detailElement = createElement('small', {}, message);
  if (line) detailElement.append(' · ', createText('span', 'lineNumber', { line }));
  if (count > 1) detailElement.append(' · ', createText('span', 'occurrenceCount', { count }));
  const explanation = createText('span', isMessageKey(kind) ? kind : 'genericWarning');
  return createElement('li', {}, explanation, detailElement);
}

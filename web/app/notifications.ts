// Error and confirmation notifications.

import { createElement, createIconButton, createText, getElement } from './dom.js';
import type { MessageKey, MessageValues } from './i18n/index.js';
import { createIcon } from './icons.js';

const MAX_NOTIFICATION_COUNT = 3;
const CONFIRMATION_TIMEOUT_MS = 3000;

function addNotification(role: 'alert' | 'status', ...childElements: HTMLElement[]): HTMLElement {
  const notification = createElement(
    'div',
    { className: 'notification card', role },
    createIcon(role === 'alert' ? 'alert' : 'check'),
    createElement('div', {}, ...childElements),
    createIconButton('close', 'dismiss', {}, () => notification.remove()),
  );
  const container = getElement('#notifications');
  container.prepend(notification);
  container.children[MAX_NOTIFICATION_COUNT]?.remove();
  return notification;
}

/** Displays the message `messageKey` above the text of `cause`, until the user dismisses it. */
export function showError(
  messageKey: MessageKey,
  cause: unknown = '',
  placeholderValues?: MessageValues,
): void {
  const causeText = cause instanceof Error ? cause.message : String(cause);
  addNotification(
    'alert',
    createText('strong', messageKey, placeholderValues),
    createElement('p', {}, causeText),
  );
}

export function showConfirmation(messageKey: MessageKey): void {
  const notification = addNotification('status', createText('strong', messageKey));
  setTimeout(() => notification.remove(), CONFIRMATION_TIMEOUT_MS);
}

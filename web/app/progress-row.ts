// A list item with the progress of a load, and a cancel button.

import type { Progress } from 'meshwright';
import { createElement, createIconButton, createText } from './dom.js';
import { setText } from './i18n/index.js';

export interface ProgressRow {
  element: HTMLElement;
  setProgress(progress: Progress): void;
}

const formatMegabytes = (byteCount: number): string => (byteCount / 1e6).toFixed(1);

export function createProgressRow(name: string, onCancel: () => void): ProgressRow {
  const statusText = createText('small', 'progressWaiting');
  const progressBar = createElement('progress', { ariaLabel: name });
  const nameText = createElement('span', {}, name);
  const titleElement = createElement(
    'div',
    { className: 'item-title', title: name },
    nameText,
    statusText,
  );
  const cancelButton = createIconButton('close', 'cancel', {}, onCancel);
  const headerRow = createElement('div', { className: 'row' }, titleElement, cancelButton);
  return {
    element: createElement('li', { className: 'list-item' }, headerRow, progressBar),
    setProgress({ done, total }) {
      const megabyteTexts = { done: formatMegabytes(done), total: formatMegabytes(total ?? 0) };
      if (!total) return void setText(statusText, 'progressBytes', megabyteTexts);
      setText(
        statusText,
        done < total ? 'progressBytesOfTotal' : 'progressProcessing',
        megabyteTexts,
      );
      progressBar.value = done / total;
    },
  };
}

// The sidebar's lists of pending requests and of loaded models.

import { type Entry, ModelObject, type Stage } from 'meshwright/three';
import type { MeshwrightViewer } from 'meshwright/viewer';
import { createColorPicker } from '../color-picker.js';
import { createElement, createIconButton, createText, getElement, setIcon } from '../dom.js';
import { createProgressRow, type ProgressRow } from '../progress-row.js';
import { createWarningList } from '../warning-list.js';

interface ModelRow {
  entry: Entry;
  element: HTMLElement;
  updateControls(): void;
}

/** Keeps the request list synchronized with `stage`. */
export function bindRequestList(stage: Stage): void {
  const rowsByRequestId = new Map<number | null, ProgressRow>();
  stage.addEventListener('request', ({ id, request }) => {
    const row = createProgressRow(id, () => stage.cancel(id));
    rowsByRequestId.set(request, row);
    getElement('#request-list').append(row.element);
    updateEmptyState();
  });
  stage.addEventListener('progress', (event) =>
    rowsByRequestId.get(event.request)?.setProgress(event),
  );
  for (const eventType of ['load', 'error', 'cancel'] as const) {
    stage.addEventListener(eventType, ({ request }) => {
      const row = rowsByRequestId.get(request);
      if (row) removeRow(row.element);
      rowsByRequestId.delete(request);
    });
  }
  updateEmptyState();
}

/** Keeps the model list synchronized with `stage`. */
export function bindModelList(stage: Stage, viewer: MeshwrightViewer): void {
  const rowsByModelId = new Map<string, ModelRow>();
  const updateRow = (id: string) => {
    const [entry, oldRow] = [stage.entry(id), rowsByModelId.get(id)];
    if (oldRow && oldRow.entry === entry) return oldRow.updateControls();
    if (oldRow) removeRow(oldRow.element);
    rowsByModelId.delete(id);
    if (!entry) return;
    const newRow = createModelRow(stage, viewer, entry);
    rowsByModelId.set(id, newRow);
    getElement('#model-list').append(newRow.element);
    updateEmptyState();
  };
  stage.addEventListener('change', ({ id }) => updateRow(id));
  stage.addEventListener('select', () => {
    for (const row of rowsByModelId.values()) row.updateControls();
  });
  stage.modelIds.forEach(updateRow);
}

function updateEmptyState(): void {
  const isEmpty = !document.querySelector('#request-list li, #model-list li');
  getElement('#empty-state').hidden = !isEmpty;
  getElement('#remove-all').hidden = isEmpty;
}

/** If `rowElement` has the keyboard focus, the focus moves to an adjacent row or to the URL field. */
function removeRow(rowElement: HTMLElement): void {
  const adjacentRow = rowElement.nextElementSibling ?? rowElement.previousElementSibling;
  const hadFocus = rowElement.contains(document.activeElement);
  rowElement.remove();
  if (hadFocus) (adjacentRow?.querySelector('button') ?? getElement('#url-form input')).focus();
  updateEmptyState();
}

function createSummary({ object }: Entry): HTMLElement {
  if (!(object instanceof ModelObject)) return createText('small', 'avatarSummary');
  const { triangles, lines, points } = object.model.counts;
  if (triangles > 0) return createText('small', 'triangleCount', { count: triangles });
  if (lines > 0) return createText('small', 'lineCount', { count: lines });
  return createText('small', 'pointCount', { count: points });
}

function createModelRow(stage: Stage, viewer: MeshwrightViewer, entry: Entry): ModelRow {
  const { id, label: name } = entry;
  const colorPicker = createColorPicker(name, (color) => stage.setColor(id, color));
  const titleButton = createElement(
    'button',
    { className: 'item-title', title: name },
    createElement('span', {}, name),
    createSummary(entry),
  );
  titleButton.onclick = () => {
    stage.select(id);
    viewer.fit(id);
  };
  const toggleVisibility = () => stage.setVisible(id, !entry.visible);
  const visibilityButton = createIconButton('visible', 'hideModel', { name }, toggleVisibility);
  const removeButton = createIconButton('remove', 'removeModel', { name }, () => stage.unload(id));
  const { swatch, resetButton } = colorPicker;
  const controls = [swatch, titleButton, resetButton, visibilityButton, removeButton];
  const element = createElement(
    'li',
    { className: 'list-item' },
    createElement('div', { className: 'row' }, ...controls),
    ...createWarningList(entry.warnings),
  );
  const updateControls = () => {
    colorPicker.setColor(entry.color);
    if (entry.visible) setIcon(visibilityButton, 'visible', 'hideModel', { name });
    else setIcon(visibilityButton, 'hidden', 'showModel', { name });
    element.classList.toggle('is-hidden', !entry.visible);
    titleButton.ariaCurrent = String(stage.selection === id);
  };
  updateControls();
  return { entry, element, updateControls };
}

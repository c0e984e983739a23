// Local files: drag and drop, file pickers and downloads.

import { listModelPaths } from 'meshwright';
import { createElement, getElement } from './dom.js';
import { showError } from './notifications.js';

/** Keyed by relative path, which includes the name of a dropped directory. */
export type FilesByPath = Map<string, File>;

/** Safari reads an object URL some time after the click. */
const OBJECT_URL_LIFETIME_MS = 60_000;

/** Returns the paths of the models in natural order. The other files may be their resources. */
export async function findModelPaths(files: FilesByPath): Promise<string[]> {
  // The core detects the format of a single file from its content.
  if (files.size === 1) return [...files.keys()];
  const paths = await listModelPaths(files.keys());
  return paths.sort((left, right) => left.localeCompare(right, 'en', { numeric: true }));
}

/** Recursively yields the files of `entry`. It skips hidden entries, such as a large `.git`. */
async function* listFiles(entry: FileSystemEntry): AsyncGenerator<[path: string, file: File]> {
  if (entry.isFile) {
    const fileEntry = entry as FileSystemFileEntry;
    const file = await new Promise<File>((resolve, reject) => fileEntry.file(resolve, reject));
    yield [entry.fullPath.slice(1), file];
    return;
  }
  const directoryReader = (entry as FileSystemDirectoryEntry).createReader();
  const readNextEntries = () =>
    new Promise<FileSystemEntry[]>((resolve, reject) =>
      directoryReader.readEntries(resolve, reject),
    );
  // `readEntries` returns at most 100 entries per call.
  for (
    let childEntries = await readNextEntries();
    childEntries.length > 0;
    childEntries = await readNextEntries()
  ) {
    for (const childEntry of childEntries)
      if (!childEntry.name.startsWith('.')) yield* listFiles(childEntry);
  }
}

async function collectDroppedFiles({ items }: DataTransfer): Promise<FilesByPath> {
  // `items` is emptied when the event handler returns, so read it before the first `await`.
  const droppedEntries = Array.from(items, (item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const files: FilesByPath = new Map();
  for (const droppedEntry of droppedEntries) {
    if (droppedEntry instanceof File) files.set(droppedEntry.name, droppedEntry);
    else if (droppedEntry)
      for await (const [path, file] of listFiles(droppedEntry)) files.set(path, file);
  }
  return files;
}

/** Calls `onFiles` with files that are dropped anywhere on the page, or chosen in a file picker. */
export function addFileListener(onFiles: (files: FilesByPath) => Promise<void>): void {
  const showReadError = (error: unknown) => showError('readFailed', error);
  const dropOverlay = getElement('#drop-overlay');
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes('Files');
  addEventListener('dragover', (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dropOverlay.hidden = false;
  });
  addEventListener('dragleave', () => {
    dropOverlay.hidden = true;
  });
  addEventListener('drop', (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    dropOverlay.hidden = true;
    collectDroppedFiles(event.dataTransfer as DataTransfer)
      .then(onFiles)
      .catch(showReadError);
  });

  for (const button of document.querySelectorAll<HTMLElement>('[data-file-picker]')) {
    const webkitdirectory = button.dataset.filePicker === 'directory';
    const fileInput = createElement('input', { type: 'file', multiple: true, webkitdirectory });
    button.onclick = () => fileInput.click();
    fileInput.onchange = () => {
      const files: FilesByPath = new Map();
      for (const file of fileInput.files ?? [])
        files.set(file.webkitRelativePath || file.name, file);
      onFiles(files).catch(showReadError);
      // Otherwise choosing the same file again dispatches no `change` event.
      fileInput.value = '';
    };
  }
}

export function downloadGlb(fileName: string, bytes: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: 'model/gltf-binary' }));
  createElement('a', { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

// The dressing room: one avatar, from the sample wardrobe or from the user's pack.

import type { WardrobeOptions } from 'meshwright';
import { type Avatar, Wardrobe } from 'meshwright/three';
import type { MeshwrightViewer } from 'meshwright/viewer';
import { getElement } from '../dom.js';
import { type FilesByPath, findModelPaths } from '../files.js';
import { showConfirmation, showError } from '../notifications.js';
import { createProgressRow } from '../progress-row.js';
import { loadSampleWardrobe, SAMPLE_OUTFIT } from '../samples.js';
import { getFileName, queryParameters, readOutfit, saveOutfit } from '../url-state.js';
import { createWarningList } from '../warning-list.js';
import { BlobShadow } from './blob-shadow.js';
import { ExportPanel } from './export-panel.js';
import { startPlayback } from './playback.js';
import { createSlotRow, type SlotRow } from './slot-row.js';
import { ThumbnailRenderer } from './thumbnails.js';

/** Dragging in a colour picker would exceed Safari's rate limit for `history.replaceState`. */
const URL_DEBOUNCE_MS = 300;

interface WardrobeRequest {
  /** The sample wardrobe is shared with the models view, and has its own initial outfit. */
  kind: 'sample' | 'url' | 'local';
  /** For the progress row and for error messages. */
  name: string;
  loadWardrobe(options: WardrobeOptions): Promise<Wardrobe>;
}

export class RoomView {
  readonly viewer = getElement<MeshwrightViewer>('#room meshwright-viewer');
  readonly #shadow = new BlobShadow();
  readonly #exportPanel = new ExportPanel();
  #avatar?: Avatar;
  #linkedAvatar?: Avatar;
  #rowsBySlotName = new Map<string, SlotRow>();
  #loadController?: AbortController;
  #releaseWardrobe?: () => void;
  #pendingChangeCount = 0;
  #urlUpdateTimer?: ReturnType<typeof setTimeout>;

  constructor() {
    this.viewer.scene.add(this.#shadow);
    getElement('#shuffle').onclick = () => this.#changeOutfit((avatar) => avatar.shuffle());
    getElement('#copy-link').onclick = () => this.#copyLink();
    addEventListener('hashchange', () => {
      const outfit = readOutfit();
      if (outfit) this.#changeOutfit((avatar) => avatar.setOutfit(outfit));
    });
    // A click on a part focuses its slot, instead of selecting the avatar.
    this.viewer.addEventListener('mw-select', async ({ detail: { part = '' } }) => {
      this.#rowsBySlotName.get(part)?.element.querySelector<HTMLElement>(':checked')?.focus();
      (await this.viewer.ready).select(null);
    });
  }

  /** Loads the wardrobe in the page's URL, or else the sample. Only the first call has an effect. */
  loadInitialWardrobe(): void {
    if (this.#loadController) return;
    const wardrobeUrls = queryParameters.getAll('wardrobe');
    if (wardrobeUrls.length === 0) {
      this.#openWardrobe({
        kind: 'sample',
        name: 'wardrobe.glb',
        loadWardrobe: loadSampleWardrobe,
      });
      return;
    }
    const loadWardrobe = (options: WardrobeOptions) => Wardrobe.load(wardrobeUrls, options);
    this.#openWardrobe({ kind: 'url', name: getFileName(wardrobeUrls[0]), loadWardrobe });
  }

  /** Opens `files` as one directory, in which the core finds the manifest, skeleton and clips. */
  async openFiles(files: FilesByPath): Promise<void> {
    const modelPaths = await findModelPaths(files);
    if (modelPaths.length === 0) return showError('noModelFiles');
    const name = modelPaths.map((path) => files.get(path)?.name).join(', ');
    // A single file may have any extension, whereas a directory is searched by extension.
    const source = files.size === 1 ? [...files.values()] : { files };
    const loadWardrobe = (options: WardrobeOptions) => Wardrobe.load(source, options);
    await this.#openWardrobe({ kind: 'local', name, loadWardrobe });
  }

  /** Copies every outfit change to `avatar`, while it has the same wardrobe as this view's. */
  setLinkedAvatar(avatar: Avatar): void {
    this.#linkedAvatar = avatar;
    this.#propagateOutfit();
  }

  /** The current wardrobe stays in use until the new one is ready, and also if that fails. */
  async #openWardrobe({ kind, name, loadWardrobe }: WardrobeRequest): Promise<void> {
    this.#loadController?.abort();
    const loadController = new AbortController();
    const { signal } = loadController;
    this.#loadController = loadController;
    const progressRow = createProgressRow(name, () => loadController.abort());
    getElement('#wardrobe-progress').replaceChildren(progressRow.element);
    progressRow.element.scrollIntoView({ block: 'nearest' });

    let wardrobe: Wardrobe | undefined;
    const disposeWardrobe = () => kind !== 'sample' && wardrobe?.dispose();
    try {
      const stage = await this.viewer.ready;
      wardrobe = await loadWardrobe({ signal, onProgress: progressRow.setProgress });
      const avatar = await createInitialAvatar(wardrobe, kind);
      signal.throwIfAborted();

      const thumbnailRenderer = new ThumbnailRenderer(this.viewer, wardrobe);
      this.#populateSidebar(avatar, thumbnailRenderer);
      const stopPlayback = startPlayback(this.viewer, avatar);
      stage.show('avatar', avatar, { mode: 'replace' });
      this.#shadow.fitToBox(stage.bounds());
      this.#releaseWardrobe?.();
      this.#releaseWardrobe = () => {
        stopPlayback();
        thumbnailRenderer.dispose();
        disposeWardrobe();
      };
    } catch (error) {
      disposeWardrobe();
      if (!signal.aborted) showError('loadFailed', error, { name });
    } finally {
      progressRow.element.remove();
    }
  }

  #populateSidebar(avatar: Avatar, thumbnailRenderer: ThumbnailRenderer): void {
    const { slots, warnings } = avatar.wardrobe;
    this.#avatar = avatar;
    this.#rowsBySlotName = new Map();
    for (const slot of slots) {
      const slotRow = createSlotRow(slot, thumbnailRenderer, {
        onVariantChange: (variant) => this.#changeOutfit(() => avatar.wear(slot.name, variant)),
        onTintChange: (color) => this.#changeOutfit(() => avatar.setTint(slot.name, color)),
      });
      this.#rowsBySlotName.set(slot.name, slotRow);
    }
    getElement('#slots').replaceChildren(
      ...Array.from(this.#rowsBySlotName.values(), (slotRow) => slotRow.element),
    );
    // The core reports a damaged file as `skipped_file`, and one of another rig as `ignored`.
    const hasOmissions = warnings.some(({ kind }) => kind === 'skipped_file' || kind === 'ignored');
    getElement('#wardrobe-warnings').replaceChildren(...createWarningList(warnings, hasOmissions));
    for (const selector of ['#shuffle', '#copy-link'])
      getElement(selector).removeAttribute('disabled');
    this.#propagateOutfit();
  }

  async #changeOutfit(applyChange: (avatar: Avatar) => Promise<void>): Promise<void> {
    const avatar = this.#avatar;
    if (!avatar) return;
    this.#pendingChangeCount++;
    await applyChange(avatar).catch((error) => {
      if (avatar === this.#avatar) showError('outfitChangeFailed', error);
    });
    // During key repeat, an intermediate outfit would move the checked radio button backwards.
    if (--this.#pendingChangeCount > 0 || avatar !== this.#avatar) return;
    clearTimeout(this.#urlUpdateTimer);
    this.#urlUpdateTimer = setTimeout(() => saveOutfit(this.#avatar?.outfit), URL_DEBOUNCE_MS);
    this.#propagateOutfit();
  }

  /** Updates the sidebar and the linked avatar from the current outfit. */
  #propagateOutfit(): void {
    if (!this.#avatar) return;
    const { outfit, wardrobe } = this.#avatar;
    for (const slotRow of this.#rowsBySlotName.values()) slotRow.setOutfit(outfit);
    this.#exportPanel.setAvatar(this.#avatar);
    if (this.#linkedAvatar?.wardrobe === wardrobe && this.#linkedAvatar.parent) {
      // This rejects only if the linked avatar is disposed of before the change completes.
      this.#linkedAvatar.setOutfit(outfit).catch(() => {});
    }
  }

  async #copyLink(): Promise<void> {
    try {
      saveOutfit(this.#avatar?.outfit);
      await navigator.clipboard.writeText(location.href);
      showConfirmation('linkCopied');
    } catch {
      showError('clipboardUnavailable', location.href);
    }
  }
}

/** Uses the outfit in the page's URL if it is valid for `wardrobe`, or else the default outfit. */
async function createInitialAvatar(
  wardrobe: Wardrobe,
  kind: WardrobeRequest['kind'],
): Promise<Avatar> {
  const savedOutfit = readOutfit();
  try {
    if (savedOutfit) return await wardrobe.createAvatar(savedOutfit);
  } catch (error) {
    // After a drop, the URL still has the outfit of the previous wardrobe.
    if (kind === 'local') saveOutfit(undefined);
    else showError('outfitChangeFailed', error);
  }
  return wardrobe.createAvatar(kind === 'sample' ? SAMPLE_OUTFIT : '');
}

// Renders a thumbnail of each part when its canvas scrolls into view.

import { Avatar, type Wardrobe } from 'meshwright/three';
import type { MeshwrightViewer } from 'meshwright/viewer';
import { createElement } from '../dom.js';
import { createIcon } from '../icons.js';

/** The width and height in pixels. */
const THUMBNAIL_SIZE_PIXELS = 144;

export class ThumbnailRenderer {
  readonly #viewer: MeshwrightViewer;
  /** An off-stage avatar that wears one part at a time. */
  readonly #previewAvatar: Avatar;
  readonly #emptySlots: Record<string, string | null>;
  readonly #renderTasksByCanvas = new Map<Element, () => Promise<void>>();
  readonly #visibilityObserver = new IntersectionObserver((intersectionEntries) => {
    for (const { target, isIntersecting } of intersectionEntries) {
      if (!isIntersecting) continue;
      this.#visibilityObserver.unobserve(target);
      this.#renderQueue = this.#renderQueue.then(() => this.#renderTasksByCanvas.get(target)?.());
    }
  });
  #renderQueue: Promise<unknown> = Promise.resolve();

  constructor(viewer: MeshwrightViewer, wardrobe: Wardrobe) {
    this.#viewer = viewer;
    this.#previewAvatar = new Avatar(wardrobe);
    this.#emptySlots = this.#previewAvatar.outfit.wear;
  }

  /** The canvas gets the class `is-rendered`, or is replaced by an icon if the part does not fit. */
  createCanvas(slot: string, variant: string): HTMLCanvasElement {
    const canvasSize = { width: THUMBNAIL_SIZE_PIXELS, height: THUMBNAIL_SIZE_PIXELS };
    const canvas = createElement('canvas', { ...canvasSize, ariaHidden: 'true' });
    this.#renderTasksByCanvas.set(canvas, async () => {
      try {
        await this.#previewAvatar.setOutfit({ wear: { ...this.#emptySlots, [slot]: variant } });
        this.#viewer.thumbnail(this.#previewAvatar, canvas);
        canvas.className = 'is-rendered';
      } catch {
        // The error is displayed if the user selects this variant.
        canvas.replaceWith(createIcon('alert'));
      }
    });
    this.#visibilityObserver.observe(canvas);
    return canvas;
  }

  dispose(): void {
    this.#visibilityObserver.disconnect();
    this.#renderTasksByCanvas.clear();
    this.#previewAvatar.dispose();
  }
}

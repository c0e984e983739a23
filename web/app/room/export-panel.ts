// Downloads the outfit as GLB, unmerged or baked, and displays its draw call and triangle counts.

import type { Baked, Cost } from 'meshwright';
import type { Avatar } from 'meshwright/three';
import { Mesh } from 'three';
import { createElement, createText, getElement } from '../dom.js';
import { downloadGlb } from '../files.js';
import { setText } from '../i18n/index.js';
import { showError } from '../notifications.js';

/** `result` is absent while the bake is running. */
type BakeTask = { result?: Baked };

function computeRenderCost({ meshes }: Avatar): Cost {
  let indexCount = 0;
  for (const mesh of meshes)
    if (mesh instanceof Mesh) indexCount += mesh.geometry.index?.count ?? 0;
  return { drawCalls: meshes.length, triangles: indexCount / 3 };
}

/** It bakes only on a click, because a bake blocks outfit changes in the wardrobe's worker. */
export class ExportPanel {
  readonly #cullCheckbox = getElement<HTMLInputElement>('#cull');
  #avatar?: Avatar;
  #bakeTask?: BakeTask;

  constructor() {
    getElement('#download').onclick = () =>
      this.#avatar?.exportGlb().then(
        (glb) => downloadGlb('outfit.glb', glb),
        (error) => showError('genericError', error),
      );
    getElement('#bake').onclick = () => {
      if (this.#bakeTask?.result) downloadGlb('outfit-baked.glb', this.#bakeTask.result.glb);
      else if (!this.#bakeTask) this.#runBake();
    };
    this.#cullCheckbox.onchange = () => this.setAvatar(this.#avatar);
  }

  /** Call it whenever the avatar or its outfit changes. It discards the previous bake. */
  setAvatar(avatar: Avatar | undefined): void {
    this.#avatar = avatar;
    this.#bakeTask = undefined;
    this.#updateElements();
  }

  async #runBake(): Promise<void> {
    const bakeTask: BakeTask = {};
    this.#bakeTask = bakeTask;
    this.#updateElements();
    try {
      bakeTask.result = await this.#avatar?.bake({ cull: this.#cullCheckbox.checked });
    } catch (error) {
      if (this.#bakeTask !== bakeTask) return;
      this.#bakeTask = undefined;
      showError('genericError', error);
    }
    this.#updateElements();
  }

  #updateElements(): void {
    if (!this.#avatar) return;
    const [renderCost, bakeResult] = [computeRenderCost(this.#avatar), this.#bakeTask?.result];
    getElement<HTMLFieldSetElement>('#export-panel').disabled = renderCost.drawCalls === 0;
    for (const metric of ['drawCalls', 'triangles'] as const) {
      const metricCell = getElement(`#${metric}`);
      metricCell.replaceChildren(
        createText('span', 'formattedNumber', { count: renderCost[metric] }),
      );
      if (!bakeResult) continue;
      metricCell.append(
        ' → ',
        createText('strong', 'formattedNumber', { count: bakeResult.after[metric] }),
      );
    }
    const pendingMessageKey = this.#bakeTask ? 'bakeInProgress' : 'bake';
    setText(getElement('#bake'), bakeResult ? 'downloadBaked' : pendingMessageKey);
    const reasonItems = (bakeResult?.apart ?? []).map(({ message }) =>
      createElement('li', {}, createElement('small', {}, message)),
    );
    getElement('#unmerged-materials').hidden = reasonItems.length === 0;
    getElement('#unmerged-materials ul').replaceChildren(...reasonItems);
  }
}

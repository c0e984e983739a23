// Tracks the stage's selected model, and the point to which its label is anchored.

import { Vector3 } from 'three';
import type { Vec3 } from '../model.js';
import type { Stage } from '../three/stage.js';
import type { Entry, Pick as StagePick } from '../three/stage-types.js';
import type { Details } from './events.js';

export class SelectionTracker {
  readonly #stage: Stage;
  readonly #onSelect: (detail: Details['mw-select']) => void;
  /** Set only during `selectPick`, so that the stage's `select` event can report the hit. */
  #activePick: StagePick | null = null;
  /** `localAnchor` is in the local space of the entry's object. */
  #anchoredSelection?: { entry: Entry; localAnchor: Vector3 };

  constructor(stage: Stage, onSelect: (detail: Details['mw-select']) => void) {
    this.#stage = stage;
    this.#onSelect = onSelect;
    stage.addEventListener('select', () => this.#reportSelection());
  }

  get hasSelection(): boolean {
    return this.#anchoredSelection !== undefined;
  }

  /** Selects the model of `pick`, or none. It calls `onSelect` even if the id is unchanged. */
  selectPick(pick: StagePick | null): void {
    const id = pick?.id ?? null;
    this.#activePick = pick;
    if (id === this.#stage.selection) this.#reportSelection();
    else this.#stage.select(id);
    this.#activePick = null;
  }

  /** Returns the selected entry, if it is visible, with the label's anchor in scene space. */
  getVisibleSelection(): { entry: Entry; anchor: Vector3 } | undefined {
    // The object has no parent if a new model has replaced it under the same id.
    if (this.#anchoredSelection?.entry.object.parent === null) this.#updateAnchor();
    if (!this.#anchoredSelection?.entry.visible) return undefined;
    const { entry, localAnchor } = this.#anchoredSelection;
    return { entry, anchor: entry.object.localToWorld(localAnchor.clone()) };
  }

  #reportSelection(): void {
    const pick = this.#activePick;
    this.#activePick = null;
    this.#updateAnchor(pick?.worldPoint);
    const { part, point, worldPoint, normal } = pick ?? {};
    const hitFields = pick && { part, point, worldPoint, normal };
    const label = this.#anchoredSelection?.entry.label ?? null;
    this.#onSelect({ id: this.#stage.selection, label, ...hitFields });
  }

  /** Anchors the label at `worldPoint`, or by default at the top centre of the model's bounds. */
  #updateAnchor(worldPoint?: Vec3): void {
    const stage = this.#stage;
    const entry = stage.selection === null ? undefined : stage.entry(stage.selection);
    const getTopCenter = (id: string) => {
      const box = stage.bounds(id);
      return box.getCenter(new Vector3()).setY(box.max.y);
    };
    this.#anchoredSelection = entry && {
      entry,
      localAnchor: entry.object.worldToLocal(
        worldPoint ? stage.toScene(worldPoint) : getTopCenter(entry.id),
      ),
    };
  }
}

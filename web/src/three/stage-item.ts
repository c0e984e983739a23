// One model or avatar on the stage, with the group that positions it.

import { type Box3, Group, Matrix4, type Object3D, Vector3 } from 'three';
import { createError } from '../error.js';
import type { Vec3 } from '../model.js';
import { Avatar } from './avatar.js';
import { computeBounds } from './bounds.js';
import type { IdClaim } from './default-ids.js';
import { ModelObject } from './model-object.js';
import type { Entry, Look } from './stage-types.js';

export type StageContent = ModelObject | Avatar;

interface ContentListeners {
  onDress(): void;
  onDispose(): void;
}

/** Throws unless `content` can be added to a stage. */
export function validateContent(content: StageContent): void {
  if (!(content instanceof Avatar || (content instanceof ModelObject && content.model))) {
    const expectedTypes = 'an Avatar, a loaded ModelObject, or a deep clone of one';
    throw createError('invalid_option', `invalid \`content\`: expected ${expectedTypes}`);
  }
  if (content.isDisposed) {
    const hint = 'a stage disposes of the objects that it removes';
    throw createError('invalid_option', `\`content\` has been disposed of; ${hint}`);
  }
}

export class StageItem {
  readonly entry: Entry;
  readonly claim: IdClaim;
  /** The parent of the content. Its position is the entry's shift minus the floating origin. */
  readonly group = new Group();
  readonly #listeners: ContentListeners;

  constructor(
    { id, sourceKey }: IdClaim,
    object: StageContent,
    look: Look,
    listeners: ContentListeners,
  ) {
    const { warnings } = object instanceof Avatar ? object.wardrobe : object.model;
    this.entry = { id, object, warnings, ...look };
    this.claim = { id, sourceKey };
    this.group.name = id;
    this.group.add(object);
    this.#listeners = listeners;
    (object as Object3D).addEventListener('dispose', listeners.onDispose);
    if (object instanceof Avatar) object.addEventListener('dress', listeners.onDress);
  }

  applyLook(look: Look, origin: Vec3): void {
    Object.assign(this.entry, look);
    this.entry.object.setColorOverride(look.color);
    this.group.visible = look.visible;
    this.updatePosition(origin);
  }

  updatePosition(origin: Vec3): void {
    this.group.position.fromArray(this.entry.shift).sub(new Vector3(...origin));
  }

  /** Returns the content's bounding box in the stage's local space. */
  computeBounds(): Box3 {
    return computeBounds(this.entry.object).translate(this.group.position);
  }

  /** Converts `scenePoint` to a model's file coordinates, or to an avatar's local space. */
  toFilePoint(scenePoint: Vector3): Vec3 {
    const { object } = this.entry;
    const point = object.worldToLocal(scenePoint.clone());
    if (object instanceof ModelObject) {
      point.applyMatrix4(new Matrix4().fromArray(object.model.toFile));
    }
    return point.toArray();
  }

  /** Removes the group from the stage, and the listeners from the content. */
  detach(): void {
    const { object } = this.entry;
    this.group.removeFromParent();
    (object as Object3D).removeEventListener('dispose', this.#listeners.onDispose);
    if (object instanceof Avatar) object.removeEventListener('dress', this.#listeners.onDress);
  }

  /** Disposes of the content, unless it has been moved to another parent. */
  disposeContent(): void {
    const { object } = this.entry;
    if (object.parent === this.group) object.removeFromParent().dispose();
  }
}

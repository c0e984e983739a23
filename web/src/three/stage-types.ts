// The stage's options, results and events. Placement maps file coordinates to *world* coordinates.
// The stage's local space is the world minus the floating origin.

import type { Object3D, Object3DEventMap, Vector3 } from 'three';
import type { ColorValue } from '../color.js';
import type { Placement } from '../load.js';
import type { Vec3, Warning } from '../model.js';
import type { Progress, SourceOptions } from '../source.js';
import type { Avatar } from './avatar.js';
import type { ModelObject } from './model-object.js';

/** How a request loads, positions and colours its model. */
export interface Settings extends Required<Placement> {
  /** Whether the model is added to those of earlier requests, or replaces them. */
  mode: 'add' | 'replace';
  /** The encoding of names in OBJ, MTL, FBX and zip files, such as `gbk`. */
  encoding: string | null;
  /** A CSS colour that overrides the file's base colours. */
  color: string | null;
}

export interface SettingsChanges extends Partial<Omit<Settings, 'color'>> {
  color?: ColorValue | null;
}

/** Settings that are given here apply only to this request. */
export interface RequestOptions extends SettingsChanges, Omit<SourceOptions, 'onSideFile'> {
  /** The default is the file name or, if another source has that id, `name (2)` and so on. */
  id?: string;
  /** The file name for messages. With `files`, it is the model's path among them. */
  name?: string;
  signal?: AbortSignal;
}

/** The display properties of a model. */
export interface Look {
  /** A colour override, as `#rrggbb` or `#rrggbbaa`. With `null`, the file's materials apply. */
  color: string | null;
  visible: boolean;
  /** A translation in world space, applied after placement. */
  shift: Vec3;
  /** The display name. It is initially the id. */
  label: string;
}

/** A model or an avatar on the stage. */
export interface Entry extends Readonly<Look> {
  readonly id: string;
  readonly object: ModelObject | Avatar;
  readonly warnings: Warning[];
}

/** The result of a request. */
export type Outcome =
  | { status: 'loaded'; id: string; entry: Entry | undefined }
  | { status: 'failed'; id: string; message: string; error: unknown }
  | { status: 'cancelled'; id: string };

/** The nearest hit of a ray. */
export interface Pick {
  id: string;
  label: string;
  /** The name of the object that was hit or, in an avatar, of its slot. */
  part: string;
  /** The hit point in the file's coordinates. */
  point: Vec3;
  /** The hit point in world coordinates. */
  worldPoint: Vec3;
  /** The hit point in three.js scene coordinates, for positioning a marker. */
  scenePoint: Vector3;
  /** The world-space normal, facing the ray's origin. */
  normal: Vec3;
  /** The distance from the ray's origin. */
  distance: number;
  object: Object3D;
}

/** `request` is a sequence number, because several requests may have the same `id`. */
type RequestIdentity = { id: string; request: number };

/** Each `request` event is followed by exactly one `load`, `error` or `cancel` with its number. */
export interface StageEvents extends Object3DEventMap {
  request: RequestIdentity;
  progress: RequestIdentity & Progress;
  /** `entry` is undefined if a later request has already replaced the model. */
  load: RequestIdentity & { entry: Entry | undefined };
  /** A request has failed or, if `request` is null, a page message was rejected. */
  error: { id: string | null; request: number | null; message: string; error?: unknown };
  cancel: RequestIdentity;
  select: { id: string | null };
  /** A model was added or removed, or its display properties or outfit have changed. */
  change: { id: string };
  /** The floating origin has moved. Subtract `delta` from camera positions to keep their view. */
  origin: { origin: Vec3; delta: Vec3 };
}

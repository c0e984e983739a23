// The events of `<meshwright-viewer>`. Details are plain data, so they can be posted or logged.

import type { Warning } from '../model.js';
import type { Progress } from '../source.js';
import type { Pick as StagePick } from '../three/index.js';

/** `request` is a sequence number, because several requests may have the same `id`. */
type RequestIdentity = { id: string; request: number };

/** The surface point that a click has hit. */
export type Spot = Pick<StagePick, 'part' | 'point' | 'worldPoint' | 'normal'>;

/** The `detail` of each event type. */
export interface Details {
  'mw-request': RequestIdentity;
  'mw-progress': RequestIdentity & Progress;
  'mw-load': RequestIdentity & { warnings: Warning[] };
  /** `request` is null for a rejected page message, and for a viewer error such as context loss. */
  'mw-error': { id: string | null; request: number | null; message: string };
  'mw-cancel': RequestIdentity;
  /** Follows each click, with its `Spot` on a hit, and every other change of the selection. */
  'mw-select': { id: string | null; label: string | null } & Partial<Spot>;
}

export type ViewerEvents = { [Type in keyof Details]: CustomEvent<Details[Type]> };

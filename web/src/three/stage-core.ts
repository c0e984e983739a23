// The core's stage, with an event queue that makes commands reentrant.

import { callCore } from '../error.js';
import { pageStageCore, throwNotReady } from '../ready.js';
import type {
  Event as CoreEvent,
  Settings as CoreSettings,
  Stage as WasmStage,
} from '../wasm/stage.js';
import type { Settings } from './stage-types.js';

export type { CoreEvent };

export class StageCore {
  readonly #wasmStage: WasmStage = new (
    pageStageCore.exports ?? throwNotReady('`new Stage()`')
  ).Stage();
  readonly #eventQueue: CoreEvent[] = [];
  readonly #handleEvent: (event: CoreEvent) => void;
  #isDispatching = false;

  constructor(handleEvent: (event: CoreEvent) => void) {
    this.#handleEvent = handleEvent;
  }

  get settings(): Settings {
    return this.#wasmStage.settings() as Required<CoreSettings>;
  }

  /** Runs `command`, then handles its events. A listener's commands append theirs to the queue. */
  execute<T>(command: (core: WasmStage) => T): T {
    try {
      return callCore(() => command(this.#wasmStage));
    } finally {
      for (const event of this.#wasmStage.takeEvents()) this.#eventQueue.push(event);
      if (!this.#isDispatching) this.#dispatchEvents();
    }
  }

  #dispatchEvents(): void {
    this.#isDispatching = true;
    for (const event of this.#eventQueue) {
      try {
        this.#handleEvent(event);
      } catch (error) {
        // Report a listener's exception as uncaught, and keep the stage consistent with the core.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
    this.#eventQueue.length = 0;
    this.#isDispatching = false;
  }
}

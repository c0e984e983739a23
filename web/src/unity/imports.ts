// The functions that `crates/meshwright-ffi/src/webgl/imports.rs` imports. Requests and replies are
// opaque here: Rust serializes them at both ends.

import { type ErrorData, toErrorData } from '../error.js';
import { createInput } from '../input.js';
import { createLoadRequest, type JobOptions } from '../load.js';
import { createPackRequest } from '../pack-request.js';
import { runInPool } from '../pool.js';
import { getSourceName, type Progress, type Source } from '../source.js';
import type { WardrobeSource } from '../wardrobe-types.js';
import type { FileRole } from '../wasm/full.js';
import { type Job, WorkerClient, WorkerLostError } from '../worker-client.js';
import type { Reply } from './worker.js';

/** An Emscripten player, as the `.jslib` exposes it. */
export interface Player {
  getHeap(): Uint8Array;
  malloc(size: number): number;
  free(address: number): void;
}

type Bytes = Uint8Array<ArrayBuffer>;
type TaskOptions = Required<Pick<JobOptions, 'signal' | 'onProgress'>>;

let currentPlayer: Player;

export const getPlayer = (): Player => currentPlayer;

export function setPlayer(player: Player): void {
  currentPlayer = player;
}

/** An asynchronous operation whose state Rust polls. */
class Task {
  loadedByteCount = 0;
  totalByteCount = 0;
  reply?: Reply;
  error?: ErrorData;
  readonly #abortController = new AbortController();

  constructor(operation: (options: TaskOptions) => Promise<Reply>) {
    const onProgress = ({ done, total }: Progress) => {
      [this.loadedByteCount, this.totalByteCount] = [done, total ?? 0];
    };
    operation({ signal: this.#abortController.signal, onProgress }).then(
      (reply) => {
        this.reply = reply;
      },
      (error) => {
        this.error = toErrorData(error);
      },
    );
  }

  abort(): void {
    this.#abortController.abort();
  }
}

/** Repeats `runJob` if another job crashes its worker. */
async function runWithRetry(runJob: (job: Job) => Promise<Reply>, signal: AbortSignal) {
  for (;;) {
    try {
      return await runInPool(runJob, signal);
    } catch (error) {
      if (!(error instanceof WorkerLostError)) throw error;
    }
  }
}

/** Without `bytes`, `nameOrUrl` is a URL. */
export function loadModel(
  nameOrUrl: string,
  bytes: Bytes | undefined,
  optionsJson: string,
  requestBytes: Bytes,
) {
  return new Task((taskOptions) =>
    runWithRetry(async (job) => {
      const loadRequest = createLoadRequest(job, { ...JSON.parse(optionsJson), ...taskOptions });
      const input = createInput(
        job,
        bytes ?? nameOrUrl,
        bytes ? nameOrUrl : getSourceName(nameOrUrl, undefined),
        {},
      );
      return job.call('loadPlayerModel', input, loadRequest, requestBytes);
    }, taskOptions.signal),
  );
}

export function decodeImage(bytes: Bytes, requestBytes: Bytes): Task {
  return new Task(({ signal }) =>
    runWithRetry((job) => job.call('decodePlayerImage', bytes, requestBytes), signal),
  );
}

const haveEqualBytes = (left: Bytes, right: Bytes): boolean =>
  left.length === right.length && left.every((byte, index) => byte === right[index]);

/** A worker that holds one wardrobe. */
export class WardrobeWorker {
  readonly #worker = new WorkerClient();
  #sources: [FileRole, WardrobeSource][] = [];
  #uniqueFiles: { name: string; bytes: Bytes; source: Source }[] = [];

  /** Without `bytes`, `nameOrUrl` is a URL. */
  addFile(role: FileRole, nameOrUrl: string, bytes: Bytes | undefined): void {
    this.#sources.push([
      role,
      bytes ? this.#deduplicateSource(nameOrUrl, bytes, bytes) : nameOrUrl,
    ]);
  }

  /** The worker recognizes a rig by its source being a `Blob`. */
  addRig(role: FileRole, name: string, requestBytes: Bytes): void {
    this.#sources.push([
      role,
      this.#deduplicateSource(name, requestBytes, new Blob([requestBytes])),
    ]);
  }

  open(optionsJson: string, requestBytes: Bytes): Task {
    const sources = this.#sources;
    [this.#sources, this.#uniqueFiles] = [[], []];
    return new Task((taskOptions) =>
      this.#worker.runJob(async (job) => {
        const packRequest = createPackRequest(job, sources, {});
        const loadRequest = createLoadRequest(job, { ...JSON.parse(optionsJson), ...taskOptions });
        return job.call('openPlayerWardrobe', packRequest, loadRequest, requestBytes);
      }, taskOptions.signal),
    );
  }

  send(requestBytes: Bytes): Task {
    return new Task(() =>
      this.#worker.runJob((job) => job.call('callPlayerWardrobe', requestBytes)),
    );
  }

  terminate(): void {
    this.#worker.terminate();
  }

  /** A pack compares sources by identity, but each role of one file has its own copy of the bytes. */
  #deduplicateSource(name: string, bytes: Bytes, source: Source): WardrobeSource {
    const existingFile = this.#uniqueFiles.find(
      (file) => file.name === name && haveEqualBytes(file.bytes, bytes),
    );
    if (!existingFile) this.#uniqueFiles.push({ name, bytes, source });
    return { name, source: existingFile?.source ?? source };
  }
}

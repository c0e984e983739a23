// Remote procedure calls between a page and a worker, in both directions.

import { type ErrorData, MeshwrightError, toErrorData } from './error.js';

export interface Port {
  postMessage(message: unknown, transferList: ArrayBuffer[]): void;
  addListener(listener: (message: never) => void): void;
}

export type RequestHandler = (method: string, parameters: never[]) => unknown;

type Service = Record<string, (...parameters: never[]) => unknown>;
type RpcRequest = { id: number; method: string; parameters: never[] };
type RpcResponse = { id: number; value?: unknown; error?: ErrorData };
type PendingCall = { resolve(value: unknown): void; reject(error: Error): void };

const transferLists = new WeakMap<object, ArrayBuffer[]>();

/** Marks a result or a parameter, so that its `buffers` are transferred instead of copied. */
export function markForTransfer<T extends object>(value: T, buffers: ArrayBuffer[]): T {
  transferLists.set(value, buffers);
  return value;
}

const getTransferList = (value: unknown): ArrayBuffer[] => transferLists.get(value as object) ?? [];

export class RpcChannel<RemoteService extends Service> {
  readonly #port: Port;
  readonly #pendingCalls = new Map<number, PendingCall>();
  #lastCallId = 0;
  #closeReason?: Error;

  /** `handleRequest` executes the calls from the remote endpoint. */
  constructor(port: Port, handleRequest: RequestHandler) {
    this.#port = port;
    port.addListener(async (message: RpcRequest | RpcResponse) => {
      if (!('method' in message)) return this.#settleCall(message);
      const { id, method, parameters } = message;
      try {
        const value = await handleRequest(method, parameters);
        port.postMessage({ id, value }, getTransferList(value));
      } catch (error) {
        port.postMessage({ id, error: toErrorData(error) }, []);
      }
    });
  }

  call<Method extends keyof RemoteService>(
    method: Method,
    ...parameters: Parameters<RemoteService[Method]>
  ): Promise<Awaited<ReturnType<RemoteService[Method]>>> {
    return new Promise((resolve, reject) => {
      if (this.#closeReason) throw this.#closeReason;
      const id = ++this.#lastCallId;
      this.#port.postMessage({ id, method, parameters }, parameters.flatMap(getTransferList));
      this.#pendingCalls.set(id, { resolve, reject });
    });
  }

  /** Rejects the pending calls, and all later ones, with `reason`. */
  close(reason: Error): void {
    this.#closeReason ??= reason;
    for (const { reject } of this.#pendingCalls.values()) reject(reason);
    this.#pendingCalls.clear();
  }

  #settleCall({ id, value, error }: RpcResponse): void {
    const pendingCall = this.#pendingCalls.get(id);
    this.#pendingCalls.delete(id);
    if (error) pendingCall?.reject(new MeshwrightError(error));
    else pendingCall?.resolve(value);
  }
}

// The worker's connection to its page.

import { type Port, type RequestHandler, RpcChannel } from '../channel.js';
import { node } from '../node.js';
import type { Callback, CallbackId, PageService } from '../worker-client.js';

export let page: RpcChannel<PageService>;

export function connectToPage(handleRequest: RequestHandler): void {
  const parentPort = node?.threads.parentPort;
  const port: Port = parentPort
    ? {
        postMessage: (message, transferList) => parentPort.postMessage(message, transferList),
        addListener: (listener) =>
          parentPort.on('message', (message) => listener(message as never)),
      }
    : {
        postMessage: (message, transferList) => postMessage(message, { transfer: transferList }),
        addListener: (listener) =>
          addEventListener('message', ({ data: message }) => listener(message as never)),
      };
  page = new RpcChannel(port, handleRequest);
}

export function invokeCallback<F extends Callback>(
  id: CallbackId<F>,
  ...parameters: Parameters<F>
): Promise<Awaited<ReturnType<F>>> {
  return page.call('invokeCallback', id, ...parameters) as Promise<Awaited<ReturnType<F>>>;
}

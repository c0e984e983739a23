// Long tasks on the page's thread are generators that yield wherever they can be suspended.

export type Coroutine<T> = Generator<void, T, void>;

const TIME_SLICE_MILLISECONDS = 8;

/** Runs `coroutine` in tasks that are short enough for frames to render between them. */
export async function runInTimeSlices<T>(
  coroutine: Coroutine<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (;;) {
    signal?.throwIfAborted();
    const deadline = performance.now() + TIME_SLICE_MILLISECONDS;
    do {
      const iteratorResult = coroutine.next();
      if (iteratorResult.done) return iteratorResult.value;
    } while (performance.now() < deadline);
    await yieldToEventLoop();
  }
}

export function runSynchronously<T>(coroutine: Coroutine<T>): T {
  for (;;) {
    const iteratorResult = coroutine.next();
    if (iteratorResult.done) return iteratorResult.value;
  }
}

/** Unlike a timer, a message is not throttled, even in a background tab. */
function yieldToEventLoop(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/*
 * All the analyses of a thread share its event loop. They compute in slices of time, one to a round of the
 * loop, so the host waits for one slice at most, however many analyses there are.
 */

const SLICE_MS = 2;

const waiting = new Set<() => void>();
let sliceEnd = 0;
let isSliceScheduled = false;

/** Undefined while the present slice lasts. An abort ends the wait. */
export function yieldToEventLoop(signal: AbortSignal | undefined): Promise<void> | undefined {
  if (performance.now() < sliceEnd || signal?.aborted) return undefined;
  return new Promise((resolve) => {
    const wake = (): void => {
      waiting.delete(wake);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    signal?.addEventListener("abort", wake);
    waiting.add(wake);
    scheduleSlice();
  });
}

function scheduleSlice(): void {
  if (isSliceScheduled || waiting.size === 0) return;
  isSliceScheduled = true;
  setImmediate(() => {
    isSliceScheduled = false;
    sliceEnd = performance.now() + SLICE_MS;
    const [first] = waiting;
    first?.();
    scheduleSlice();
  });
}

/*
 * All the analyses of a thread share its event loop. They compute in turns, one turn to a round of the
 * loop, so the host waits for one turn at most, however many analyses there are.
 */

const TURN_MS = 2;

const waiting = new Set<() => void>();
let turnEnd = 0;
let isNextTurnSet = false;

/** Undefined while the present turn lasts. An abort ends the wait. */
export function nextTurn(signal: AbortSignal | undefined): Promise<void> | undefined {
  if (performance.now() < turnEnd || signal?.aborted) return undefined;
  return new Promise((resolve) => {
    const wake = (): void => {
      waiting.delete(wake);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    signal?.addEventListener("abort", wake);
    waiting.add(wake);
    setNextTurn();
  });
}

function setNextTurn(): void {
  if (isNextTurnSet || waiting.size === 0) return;
  isNextTurnSet = true;
  setImmediate(() => {
    isNextTurnSet = false;
    turnEnd = performance.now() + TURN_MS;
    const [first] = waiting;
    first?.();
    setNextTurn();
  });
}

import { codeOf, type ErrorCode, InputError, TensomicsError } from "../core/errors.js";
import { availableCores } from "../core/machine.js";
import type { Run } from "../core/run.js";
import type { JobName, JobRequests, JobResult, Jobs } from "./addon.js";
import { addon } from "./load.js";

const PROGRESS_INTERVAL_MS = 50;

const FAULTS: Partial<Record<ErrorCode, [typeof TensomicsError, remedy: string]>> = {
  DATASET_CLOSED: [InputError, "Call close() only after its analyses have ended."],
  INPUT_CHANGED: [InputError, "Wait until it is fully written, then open it again."],
  INVALID_ARGUMENT: [InputError, "Check the arguments' shapes and values."],
  NOT_FINITE: [InputError, "Remove or fill them."],
  NUMERICAL_FAILURE: [TensomicsError, "Please report this, with the output of `tensomics info`."],
  OUT_OF_MEMORY: [TensomicsError, "Use fewer threads or components, or a larger machine."],
  READ_FAILED: [TensomicsError, "Check the disk, and the limits on open files and address space."],
};

/** An error from the addon as one of ours; any other is returned as it is. */
export function explained(error: unknown): unknown {
  const code = codeOf(error) as ErrorCode;
  const fault = FAULTS[code];
  if (!fault || error instanceof TensomicsError) return error;
  const [Fault, remedy] = fault;
  return new Fault(code, (error as Error).message, remedy);
}

let isThreadOurs = false;

/** For a worker thread of our own, with small jobs: handing each to the pool would cost as much as doing it. */
export function runJobsOnThisThread(): void {
  isThreadOurs = true;
}

/** Runs a job on the pool. An abort rejects at once; the job stops at its next chunk. */
export async function runJob<Name extends JobName>(
  name: Name,
  request: JobRequests[Name],
  run: Run,
): Promise<JobResult<Name>> {
  const { signal, threads } = run;
  signal?.throwIfAborted();
  const start: Jobs[Name] = (addon() as Jobs)[name];

  let stopWatching = (): void => {};
  try {
    if (isThreadOurs) return start({ ...request, threads: 0 }) as unknown as JobResult<Name>;
    addon().reserveThreads({ threads: availableCores() });
    const result = await new Promise<JobResult<Name>>((resolve, reject) => {
      const job = start({ ...request, threads });
      job.done.then(resolve, reject);
      const stop = (reason: unknown): void => {
        job.cancel();
        reject(reason);
      };
      const onAbort = (): void => stop(signal?.reason);
      signal?.addEventListener("abort", onAbort);
      const tick = (): void => {
        try {
          run.report(job.progress());
        } catch (error) {
          stop(error);
        }
      };
      const ticker = run.isWatched ? setInterval(tick, PROGRESS_INTERVAL_MS) : undefined;
      stopWatching = () => {
        clearInterval(ticker);
        signal?.removeEventListener("abort", onAbort);
      };
    });
    stopWatching();
    run.report(1);
    await run.checkpoint();
    return result;
  } catch (error) {
    throw explained(error);
  } finally {
    stopWatching();
  }
}

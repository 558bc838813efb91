/** The rates that set a floor under any program here. */
export interface Machine {
  readonly description: string;
  /** Of OpenBLAS's dgemm on every core, a second. */
  readonly flops: number;
  /** Of reading memory on every core, a second. */
  readonly bytes: number;
}

export interface Settings {
  /** A slow case may take fewer. */
  readonly runs: number;
  readonly withR: boolean;
  readonly machine: Machine;
}

export interface Measurement {
  /** By the column's title. */
  readonly cells: Readonly<Record<string, string>>;
  /** Where the case is to be ranked: our time, the fastest peer's, and the least that the work could take. */
  readonly seconds?: { readonly ours: number; readonly peer?: number; readonly floor?: number };
}

/** The rows of one table, by name. Undefined means that a case cannot run here. */
export type Suite = Readonly<
  Record<string, (settings: Settings) => Promise<Measurement | undefined>>
>;

export function suiteOf<Case>(
  cases: Readonly<Record<string, Case>>,
  measure: (spec: Case, settings: Settings) => Promise<Measurement | undefined>,
): Suite {
  return Object.fromEntries(
    Object.entries(cases).map(([name, spec]) => [name, (settings) => measure(spec, settings)]),
  );
}

export function inSeconds(seconds: number | undefined): string {
  return seconds?.toFixed(seconds < 1 ? 3 : seconds < 10 ? 2 : 1) ?? "";
}

export function asRatio(ratio: number): string {
  return `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
}

export function asPercent(share: number): string {
  return `${(100 * share).toFixed(Math.abs(share) < 0.1 ? 1 : 0)}%`;
}

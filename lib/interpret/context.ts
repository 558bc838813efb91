import { InputError, type Warning } from "../core/errors.js";
import { chosen } from "../core/options.js";
import { controlsOf, Run, type RunOptions } from "../core/run.js";
import { optionName } from "../core/words.js";
import type { ProbeManifest } from "../formats/probe-manifest.js";
import { type Decomposition, featureIdsOf } from "../methods/decomposition.js";
import { methods } from "../methods/registry.js";
import { loadResult } from "../results/load.js";
import { type Ranking, rankColumns, type Sign } from "../results/ranking.js";
import type { BlockLoadings } from "./block-loadings.js";
import { locate } from "./locate.js";

/** A fit, or the folder that it was saved in. */
export type FitInput = Decomposition | string;

/** What every analysis gives. */
export interface Table<Row> {
  readonly rows: readonly Row[];
  readonly warnings: readonly Warning[];
}

/** One component in one block. */
export interface ComponentLoadings {
  readonly component: string;
  readonly k: number;
  readonly block: BlockLoadings;
  readonly ranking: Ranking;
}

interface Scope extends RunOptions {
  readonly only?: readonly string[];
  readonly blocks?: readonly string[];
  readonly sources?: boolean;
  readonly manifest?: string | ProbeManifest;
}

/** The paper's count of leading features. One sweep for as many serves nearly every question. */
export const USUAL_TOP = 500;

/** The part of a fit that is asked about, with what several analyses would each work out. */
export class FitContext {
  private readonly sweeps = new Map<string, Promise<Ranking[][]>>();

  private constructor(
    readonly fit: Decomposition,
    /** Indices into the fit's. */
    readonly components: readonly number[],
    readonly blocks: readonly BlockLoadings[],
    readonly warnings: readonly Warning[],
    readonly run: Run,
  ) {}

  static async open(input: FitInput, scope: Scope): Promise<FitContext> {
    const run = Run.start(scope);
    const fit = typeof input === "string" ? await loadResult(input, controlsOf(scope)) : input;
    if (!fit?.blocks) {
      const remedy = "Give what a method resolves to, or the folder of a result.";
      throw new InputError("INVALID_ARGUMENT", "This is not a fit.", remedy);
    }

    const components = componentsNamed("only", scope.only, fit);
    const all = scope.sources ? sourcesOf(fit) : loadingsOf(fit);
    const blocks = chosen(
      "blocks",
      scope.blocks,
      all.map(({ name }) => name),
      "block",
    ).map((t) => all[t]);
    if (!scope.manifest) return new FitContext(fit, components, blocks, [], run);

    const located = await locate(blocks, scope.manifest, run);
    return new FitContext(fit, components, located.blocks, located.warnings, run);
  }

  /** By component, then by block. Each ranking has at least `count` features, if so many have a loading. */
  async profiles(
    count: number,
    sign: Sign = "absolute",
    depth: number = Math.max(count, USUAL_TOP),
  ): Promise<ComponentLoadings[]> {
    const sweep =
      this.sweeps.get(`${sign} ${depth}`) ??
      this.run.mapSerial(this.blocks, ({ loadings }, part) =>
        rankColumns(loadings, depth, sign, part),
      );
    this.sweeps.set(`${sign} ${depth}`, sweep);
    const rankings = await sweep;
    return this.components.flatMap((k) =>
      this.blocks.map((block, t) => ({
        component: this.fit.componentNames[k],
        k,
        block,
        ranking: rankings[t][k],
      })),
    );
  }

  table<Row>(rows: readonly Row[], warnings: readonly Warning[] = []): Table<Row> {
    return { rows, warnings: [...this.warnings, ...warnings] };
  }
}

export function assertComparesBlocks({ blocks, fit }: FitContext, analysis: string): void {
  if (blocks.length < 2)
    throw new InputError("TOO_FEW_BLOCKS", `${analysis} needs two blocks.`, "Give two or more.");
  const method = methods[fit.method];
  if (!method?.hasProportionalLoadings) return;
  const problem = `${analysis} needs loadings that can differ between blocks, and ${method.title(fit.options)}'s are proportional.`;
  throw new InputError(
    "INVALID_ARGUMENT",
    problem,
    "Go by its block weights, or use another method.",
  );
}

/** Positions stand for IDs only among blocks of one size. */
export function mayShareFeatures(a: BlockLoadings, b: BlockLoadings): boolean {
  return a.isUnnamed === b.isUnnamed && (!a.isUnnamed || a.ids.length === b.ids.length);
}

/** The rows of the features that a test takes as leading. */
export function leadingRows(
  { block, ranking }: ComponentLoadings,
  top: number | undefined,
): readonly number[] {
  return ranking.rows.slice(0, top ?? Math.min(USUAL_TOP, Math.ceil(block.ids.length / 10)));
}

/** By name, or by number from 1. */
export function componentsNamed(
  option: string,
  wanted: readonly string[] | undefined,
  { componentNames }: Decomposition,
): number[] {
  const names = wanted?.map((name) => componentNames[Number(name) - 1] ?? name);
  return chosen(option, names, componentNames, "component");
}

export function required<Value>(option: string, value: Value | undefined, what: string): Value {
  if (value !== undefined) return value;
  throw new InputError("INVALID_OPTION", `This needs ${what}.`, `Give ${optionName(option)}.`);
}

function loadingsOf({ blocks }: Decomposition): BlockLoadings[] {
  return Object.entries(blocks).map(([name, block]) => ({
    name,
    ids: featureIdsOf(block),
    loadings: block.loadings,
    origins: [block],
    isUnnamed: featureIdsOf(block).countsFromOne(),
  }));
}

function sourcesOf(fit: Decomposition): BlockLoadings[] {
  const sources = methods[fit.method]?.sourceTensor?.(fit);
  if (!sources) {
    const problem = `A fit by ${fit.method} has no source tensor.`;
    throw new InputError("INVALID_OPTION", problem, `Leave out ${optionName("sources")}.`);
  }
  const [first] = loadingsOf(fit);
  return sources.map((loadings, s) => ({
    ...first,
    name: `source${s + 1}`,
    loadings,
    origins: Object.values(fit.blocks),
  }));
}

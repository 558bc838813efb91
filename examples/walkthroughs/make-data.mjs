/*
 * Writes the synthetic input of the walk-throughs in docs/walkthroughs/.
 *
 *   node make-data.mjs FOLDER
 *
 * Every value, ID and position is made up. The seeds are fixed, so each run gives the same data.
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { randomLcg, randomNormal, randomPoisson } from "d3-random";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const numbered = (prefix, i, digits) => prefix + String(i + 1).padStart(digits, "0");
const within = (i, start, count) => i >= start && i < start + count;

function randomOf(seed) {
  const uniform = randomLcg(seed);
  return {
    uniform,
    normal: randomNormal.source(uniform)(),
    poisson: randomPoisson.source(uniform),
  };
}

function writeRows(file, rows, delimiter = "\t") {
  const text = rows.map((row) => `${row.join(delimiter)}\n`).join("");
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, file.endsWith(".gz") ? gzipSync(text) : text);
}

/** Beta values of two tissues, with four sources: smoking, age, the plate and blood's cell mixture. */
function writeEwas(folder) {
  const { uniform, normal } = randomOf(1);
  const subjects = times(120, (i) => ({
    id: numbered("P", i, 3),
    smokes: uniform() < 0.35,
    age: Math.round(52 + 10 * normal()),
    plate: i < 60 ? "A" : "B",
    cellMixture: normal(),
  }));
  // Each source moves the probes of its own role, which spreads them over the genome.
  const probes = times(4000, (i) => ({
    id: numbered("cg9", i, 7),
    role: (i * 1237) % 4000,
    baseline: 1.5 * normal(),
    weight: (uniform() < 0.5 ? -1 : 1) * (0.7 + 0.6 * uniform()),
  }));
  const shift = ({ role }, subject, tissue) => {
    if (within(role, 0, 40)) return 0.9 * subject.smokes;
    if (within(role, 40, 20)) return tissue === "buccal" ? 0.9 * subject.smokes : 0;
    if (within(role, 100, 100)) return 0.03 * (subject.age - 52);
    if (within(role, 200, 400)) return 0.5 * (subject.plate === "B");
    if (within(role, 600, 300)) return tissue === "blood" ? 0.4 * subject.cellMixture : 0;
    return 0;
  };

  const sheet = [["array", "subject", "tissue", "smoking", "age", "plate"]];
  for (const [t, tissue] of ["buccal", "blood"].entries()) {
    const arrays = subjects.map((_, i) => `${9900000001 + 100 * t + (i >> 3)}_R0${(i % 8) + 1}C01`);
    const beta = (probe, subject) => {
      const logit = probe.baseline + probe.weight * shift(probe, subject, tissue) + 0.3 * normal();
      return uniform() < 0.001 ? "NA" : (1 / (1 + Math.exp(-logit))).toFixed(4);
    };
    writeRows(join(folder, `${tissue}.tsv.gz`), [
      ["ID_REF", ...arrays],
      ...probes.map((probe) => [probe.id, ...subjects.map((subject) => beta(probe, subject))]),
    ]);
    for (const [i, { id, smokes, age, plate }] of subjects.entries())
      sheet.push([arrays[i], id, tissue, smokes ? "smoker" : "never", age, plate]);
  }
  writeRows(join(folder, "samples.csv"), sheet, ",");

  // Fifteen probes that smoking lowers lie together, in three islands of five.
  const lowered = times(4000, (i) => i).filter((i) => probes[i].role < 40 && probes[i].weight < 0);
  const locus = (own) => {
    const place = lowered.slice(0, 15).indexOf(own);
    const [i, offset] = place < 0 ? [own, 0] : [lowered[place - (place % 5)], 150 * (place % 5)];
    return [(i % 22) + 1, 1_000_000 + 20_000 * i + offset, numbered("GENE", i, 4)];
  };
  const genesOf = (start) => [
    ...new Set(probes.flatMap(({ role }, i) => (within(role, start, 50) ? locus(i)[2] : []))),
  ];
  writeRows(join(folder, "pathways.gmt"), [
    ["DETOXIFICATION", "synthetic", ...genesOf(30)],
    ["AGEING", "synthetic", ...genesOf(100)],
    ["LEUKOCYTE_MARKERS", "synthetic", ...genesOf(600)],
    ...times(20, (k) => [numbered("OTHER_", k, 2), "synthetic", ...genesOf(1000 + 50 * k)]),
  ]);
  writeRows(
    join(folder, "manifest.csv"),
    [
      ["IlmnID", "CHR", "MAPINFO", "UCSC_RefGene_Name"],
      ...probes.map(({ id }, i) => [id, ...locus(i)]),
    ],
    ",",
  );
  const withRoles = (start) =>
    probes.filter(({ role }) => within(role, start, 60)).map(({ id }) => [id]);
  writeRows(join(folder, "planted.txt"), withRoles(0));
  // Like a published list, it lacks some true CpGs (roles 0 to 9) and has some false ones (60 to 69).
  writeRows(join(folder, "smoking-cpgs.txt"), withRoles(10));
}

/** Copy number and mRNA of tumours, with an amplicon, a deletion and an immune programme. */
function writeDrivers(folder) {
  const { uniform, normal } = randomOf(2);
  const patients = times(150, (i) => ({
    id: numbered("TCGA-ZZ-", i, 4),
    gain: uniform() < 0.25 ? 1 + 0.5 * uniform() : 0,
    loss: uniform() < 0.3 ? -0.7 - 0.3 * uniform() : 0,
    immune: normal(),
  }));
  const genes = times(2200, (i) => numbered("GENE", i, 4));
  const [amplicon, deletion] = [730, 940]; // Their first genes, on chromosomes 8 and 10.
  const isImmune = (g) => g % 40 === 7;
  const copies = (g, { gain, loss }) =>
    gain * within(g, amplicon, 30) + loss * within(g, deletion, 20);
  // Only every fifth gene's expression follows its copy number. Those are the planted drivers.
  const isDriver = (g) => g % 5 === 0 && (within(g, amplicon, 30) || within(g, deletion, 20));
  const expression = (g, patient) =>
    2 * copies(g, patient) * isDriver(g) + 0.8 * patient.immune * isImmune(g);

  const writeLayer = (name, aliquot, cohort, value) =>
    writeRows(join(folder, name), [
      ["Hugo_Symbol", ...cohort.map(({ id }) => `${id}-01A-${aliquot}`)],
      ...genes.map((gene, g) => [gene, ...cohort.map((patient) => value(g, patient).toFixed(3))]),
    ]);
  const levels = genes.map(() => 8 + 2 * normal());
  writeLayer("cnv.tsv", "11D-A001-01", patients, (g, p) => copies(g, p) + 0.3 * normal());
  writeLayer(
    "mrna.tsv",
    "11R-A002-07",
    patients.slice(0, 144),
    (g, p) => levels[g] + expression(g, p) + 0.5 * normal(),
  );

  const grade = ({ gain }) => (uniform() < (gain ? 0.9 : 0.2) ? "high" : "low");
  writeRows(join(folder, "clinical.tsv"), [
    ["patient", "grade", "age"],
    ...patients.map((patient) => [patient.id, grade(patient), Math.round(60 + 9 * normal())]),
  ]);
  writeRows(join(folder, "genes.tsv"), [
    ["id", "chromosome", "position"],
    ...genes.map((gene, g) => [gene, Math.floor(g / 100) + 1, 500_000 * ((g % 100) + 1)]),
  ]);
  writeRows(
    join(folder, "planted.txt"),
    genes.filter((_, g) => isDriver(g)).map((gene) => [gene]),
  );
  const randomSet = () => genes.filter(() => uniform() < 0.025);
  writeRows(join(folder, "pathways.gmt"), [
    ["IMMUNE", "synthetic", ...genes.filter((_, g) => isImmune(g))],
    ...times(9, (i) => [numbered("RANDOM_", i, 1), "synthetic", ...randomSet()]),
  ]);
}

/** Counts of four types of cell. The two types of T cell differ in their antibodies alone. */
function writeCiteSeq(folder) {
  const { uniform, normal, poisson } = randomOf(3);
  const types = [
    { name: "CD4-T", programme: 0, markers: ["CD3", "CD4"] },
    { name: "CD8-T", programme: 0, markers: ["CD3", "CD8"] },
    { name: "B", programme: 1, markers: ["CD19", "CD20"] },
    { name: "monocyte", programme: 2, markers: ["CD14", "CD11b"] },
  ];
  const cells = times(1200, (i) => ({
    barcode: `${times(16, () => "ACGT"[Math.floor(4 * uniform())]).join("")}-1`,
    type: types[i % 4],
    depth: Math.exp(0.3 * normal()),
  }));
  const genes = times(1000, (g) => {
    const level = 0.2 * Math.exp(0.7 * normal());
    return {
      row: [numbered("ENSG9", g, 10), numbered("GENE", g, 4), "Gene Expression"],
      mean: ({ programme }) => level * (within(g, 50 * programme, 50) ? 8 : 1),
    };
  });
  const antibodies = [...new Set(types.flatMap(({ markers }) => markers)), "IgG1"].map((name) => ({
    row: [name, name, "Antibody Capture"],
    mean: ({ markers }) => (markers.includes(name) ? 80 : 8),
  }));
  const features = [...genes, ...antibodies];
  const entries = cells.flatMap(({ type, depth }, c) =>
    features
      .map(({ mean }, f) => [f + 1, c + 1, poisson(depth * mean(type))()])
      .filter(([, , count]) => count > 0),
  );

  const matrix = join(folder, "filtered_feature_bc_matrix");
  writeRows(
    join(matrix, "matrix.mtx.gz"),
    [
      ["%%MatrixMarket matrix coordinate integer general"],
      [features.length, cells.length, entries.length],
      ...entries,
    ],
    " ",
  );
  writeRows(
    join(matrix, "features.tsv.gz"),
    features.map(({ row }) => row),
  );
  writeRows(
    join(matrix, "barcodes.tsv.gz"),
    cells.map(({ barcode }) => [barcode]),
  );
  writeRows(join(folder, "cells.tsv"), [
    ["barcode", "type"],
    ...cells.map(({ barcode, type }) => [barcode, type.name]),
  ]);
}

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: node make-data.mjs FOLDER");
  process.exit(2);
}
writeEwas(join(folder, "ewas"));
writeDrivers(join(folder, "drivers"));
writeCiteSeq(join(folder, "cite-seq"));
console.log(`Wrote synthetic data to ewas, drivers and cite-seq in ${folder}`);

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { associate, loadResult, mcia, openDataset, saveResult } from "../../lib/index.js";
import { cellsOf, cli, scratch, tableText, write } from "../support/files.js";
import { ids, randomRows, range } from "../support/matrices.js";
import { fitOf } from "../support/study.js";

const N = 60;
const [noise, trait, waits, extra] = randomRows(4, N, 7);
const fit = fitOf({ a: [[1]] }, { scores: [noise] });
/** A column is a list, or a function of the sample's place. */
const sheetOf = (columns, sampleIds = ids("s", N)) =>
  sampleIds.map((sample, j) => ({
    sample,
    ...Object.fromEntries(
      Object.entries(columns).map(([name, own]) => [name, Array.isArray(own) ? own[j] : own(j)]),
    ),
  }));
const tested = (columns, options) => associate(fit, { samples: sheetOf(columns), ...options });
const namesIn = ({ rows }) => rows.map(({ phenotype }) => phenotype).sort();
const codesIn = ({ warnings }) => warnings.map(({ code }) => code);

describe("related samples", () => {
  const who = (j) => `p${Math.floor(j / 3)}`;
  const subjectsBy = async (columns, options) =>
    (await tested({ trait, ...columns }, options)).rows.find((row) => row.phenotype === "trait")
      .subjects;

  test.each([
    "subject",
    "Donor",
    "PATIENT_ID",
    "individual",
    "family",
    "FID",
    "famid",
    "twin_pair",
    "TwinPairID",
    "pair",
    "litter",
    "mouse_id",
    "case_submitter_id",
    "bcr_patient_barcode",
    "USUBJID",
    "patient id:ch1",
    "individual:ch1",
    "Characteristics[individual]",
    "hipsci_donor",
    "patient_study_id",
    "id",
    "orig.ident",
  ])("are found under %s, which is not tested", async (name) => {
    const result = await tested({ trait, [name]: (j) => 100 + Math.floor(j / 3) });
    expect(result.rows).toMatchObject([
      { phenotype: "trait", subjects: 20, test: "cluster-robust" },
    ]);
    expect(result.notes).toEqual([
      expect.stringContaining(`by ${name}, the 60 samples fall into 20`),
    ]);
  });

  test.each([
    ["family_history", who],
    ["patient", (j) => (j % 2 ? "yes" : "no")],
    ["patient", (j) => (j % 2 ? "treated" : "naive")],
    ["sex_donor", (j) => 1 + (j % 2)],
    ["age_of_donor", (j) => 30 + (j % 9)],
    ["twin", (j) => (j % 2 ? "MZ" : "DZ")],
    ["donor_age", (j) => 30 + (j % 9)],
    ["subject", (j) => `p${j}`],
  ])("are not claimed by %s", async (name, values) =>
    expect(await subjectsBy({ [name]: values })).toBe(N),
  );

  test.each([0, "unrelated"])("are not those whose family is %s", async (nobody) =>
    expect(await subjectsBy({ family_id: (j) => (j < 12 ? 1 + (j >> 1) : nobody) })).toBe(N - 6),
  );

  test("follow the option", async () => {
    expect(await subjectsBy({ cage: who }, { related: "Cage" })).toBe(20);
    expect(await subjectsBy({ subject: who }, { related: "None" })).toBe(N);
    expect(codesIn(await tested({ trait, cage: (j) => `c${j}` }, { related: "cage" }))).toEqual([
      "NO_RELATED_SAMPLES",
    ]);
  });

  test("join subjects into families, but not by a number within the family", async () => {
    const family = (j) => (j < 30 ? `f${Math.floor(j / 6)}` : null);
    expect(await subjectsBy({ subject: who, family })).toBe(5 + 10);
    const plink = await tested({ trait, FID: who, IID: (j) => 1 + (j % 3) });
    expect(plink.rows.find((row) => row.phenotype === "trait").subjects).toBe(20);
    expect(codesIn(plink)).toEqual(["RELATED_CROSSED"]);
  });

  test("are found in TCGA's barcodes", async () => {
    const sampleIds = range(N).map((j) => `TCGA-ZZ-${1000 + (j >> 1)}-${j % 2 ? "01" : "11"}`);
    const own = fitOf({ a: [[1]] }, { scores: [noise], sampleIds });
    expect(
      (await associate(own, { samples: sheetOf({ trait }, sampleIds) })).rows[0].subjects,
    ).toBe(30);
  });

  test("show an effect that only pairs can", async () => {
    const scores = [noise.map((x, j) => 10 * trait[j >> 1] + 2 * (j % 2) + x / 2)];
    const samples = sheetOf({ subject: (j) => `p${j >> 1}`, treated: (j) => j % 2 });
    const pOf = async (related) =>
      (
        await associate(fitOf({ a: [[1]] }, { scores }), {
          samples,
          related,
          phenotypes: ["treated"],
        })
      ).rows[0];
    expect(await pOf(undefined)).toMatchObject({
      pValue: expect.toSatisfy((p) => p < 1e-6),
      slope: expect.closeTo(2, 0),
      highest: "1",
    });
    expect((await pOf("none")).pValue).toBeGreaterThan(0.2);
  });

  test("leave untested what one subject alone decides", async () => {
    const { rows, untested } = await tested({ subject: who, odd: (j) => (j < 2 ? "a" : "b") });
    expect(rows).toEqual([]);
    expect(untested).toEqual([
      { phenotype: "odd", reason: expect.stringContaining("independent subjects") },
    ]);
  });

  test("of one subject are refused where that is named, and else told", async () => {
    const columns = { trait, donor: () => "d1" };
    await expect(tested(columns, { related: "donor" })).rejects.toThrow(
      /all samples are of one subject/,
    );
    expect(codesIn(await tested(columns))).toEqual(["ONE_SUBJECT"]);
  });

  test("outlast a result that keeps no names", async () => {
    const path = scratch();
    const block = { values: randomRows(50, N), featureIds: ids("f", 50), sampleIds: ids("s", N) };
    const records = sheetOf({ trait, patient: (j) => `Secret${j < 8 ? j >> 1 : j}` });
    const samples = write(
      path("s.tsv"),
      tableText([Object.keys(records[0]), ...records.map(Object.values)]),
    );
    await saveResult(
      await mcia(await openDataset({ block }, { samples }), { components: 2 }),
      path("out"),
    );
    expect((await associate(await loadResult(path("out")))).rows[0].subjects).toBe(N - 4);
    for (const file of ["result.json", "samples.tsv", "report.html"])
      expect(readFileSync(path("out", file), "utf8")).not.toContain("Secret");
  });
});

describe("censored times", () => {
  const times = waits.map((x, j) => Math.round(300 * Math.exp(x - noise[j])));
  const marked = (no, yes) => (j) => (j % 3 ? yes : no);
  const event = marked(0, 1);
  const expected = tested({ wait: times, end: event }, { survival: ["wait:end"] });
  const expectCox = async (result, phenotype) => {
    expect(result.rows).toEqual([{ ...(await expected).rows[0], phenotype }]);
    expect(result.rows[0]).toMatchObject({
      test: "cox",
      events: 40,
      effect: expect.toSatisfy((x) => x > 1.3),
    });
  };

  test.each([
    ["OS_MONTHS", "OS_STATUS", "0:LIVING", "1:DECEASED"],
    ["DFS_MONTHS", "DFS_STATUS", "DiseaseFree", "Recurred/Progressed"],
    ["DSS_MONTHS", "DSS_STATUS", "0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR"],
    ["Overall Survival (Months)", "Overall Survival Status", "0:LIVING", "1:DECEASED"],
    ["Disease-specific Survival (Months)", "Disease-specific Survival status", 0, 1],
    ["Progress Free Survival (Months)", "Progression Free Status", "0:CENSORED", "1:PROGRESSION"],
    ["OS.time", "OS", 0, 1],
    ["PFI.time.1", "PFI.1", 0, 1],
    ["_RFS", "_RFS_IND", 0, 1],
    ["_TIME_TO_EVENT", "_EVENT", 0, 1],
    ["time", "status", 1, 2],
    ["futime", "fustat", 0, 1],
    ["futime", "death", 0, 1],
    ["rtime", "recur", 0, 1],
    ["rfstime", "status", 0, 1],
    ["survival_days", "vital status", "Alive", "Dead"],
    ["TTT", "treatedAfter", "FALSE", "TRUE"],
    ["TTD", "died", "no", "yes"],
    ["os.time:ch1", "os.event:ch1", 0, 1],
    ["t.dmfs", "e.dmfs", 0, 1],
    ["time_to_stroke", "stroke", 0, 1],
    ["Disease Free (Months)", "Disease Free Status", "0:DiseaseFree", "1:Recurred/Progressed"],
    ["graft_survival_days", "graft_status", 0, 1],
  ])("%s and %s are one test", async (time, status, no, yes) =>
    expectCox(await tested({ [time]: times, [status]: marked(no, yes) }), `${time}:${status}`),
  );

  test.each([
    ["days_to_death", "days_to_last_follow_up"],
    ["death_days_to", "last_contact_days_to"],
  ])("%s is completed by %s", async (death, seen) => {
    const columns = {
      vital_status: marked("Alive", "Dead"),
      [death]: (j) => (event(j) ? times[j] : "'--"),
      [seen]: (j) => (event(j) ? 1 : times[j]),
    };
    await expectCox(await tested(columns), `${death}:vital_status`);
    const dated = { ...columns, year_of_death: (j) => (event(j) ? 2000 + (j % 17) : null) };
    for (const survival of [undefined, [`${death}:vital_status`]])
      await expectCox(
        await tested(dated, { survival, phenotypes: [death] }),
        `${death}:vital_status`,
      );
  });

  test("the option says which value is the event, whatever the names hold", async () => {
    const columns = {
      "wait:ch1": times,
      "end:ch1": (j) => (event(j) ? "DOD" : ["NED", "other"][j % 2]),
    };
    await expectCox(
      await tested(columns, { survival: ["WAIT:ch1:end:ch1=dod"] }),
      "wait:ch1:end:ch1",
    );
  });

  test("either column chooses the pair, and none turns it off", async () => {
    const columns = { OS_MONTHS: times, OS_STATUS: event, trait };
    await expectCox(await tested(columns, { phenotypes: ["os_status"] }), "OS_MONTHS:OS_STATUS");
    expect(namesIn(await tested(columns, { survival: ["none"] }))).toEqual(Object.keys(columns));
  });

  test.each([
    [{ OS_MONTHS: times }, ["OS_MONTHS"]],
    [{ days_to_last_followup: times }, ["days_to_last_followup"]],
    [{ time: times, censored: event }, ["time", "censored"]],
    [{ OS_MONTHS: times, OS_STATUS: marked("NED", "DOD") }, ["OS_MONTHS", "OS_STATUS"]],
  ])("half a pair is not tested alone: %#", async (columns, names) => {
    const { rows, untested } = await tested(columns);
    expect(rows).toEqual([]);
    expect(untested).toEqual(
      names.map((phenotype) => ({ phenotype, reason: expect.stringContaining("--survival") })),
    );
  });

  test.each([
    [{ time: (j) => 6 * (j % 4), status: event }],
    [{ time: times, status: marked("control", "case") }],
    [{ smoking_years: times, smoking_status: event }],
    [{ treatment_time: times, treatment: event }],
    [{ disease_duration: times, disease_status: event }],
    [{ year: times, status: event }],
    [{ time_to_freezing: times, status: event }],
  ])("is no pair: %#", async (columns) =>
    expect(namesIn(await tested(columns))).toEqual(Object.keys(columns).sort()),
  );

  test.each([
    [
      { OS_MONTHS: times.with(4, -0.5), OS_STATUS: event },
      {},
      /sample "s5".*"OS_MONTHS" is negative \(-0.5\)/,
    ],
    [
      { OS_MONTHS: times, OS_STATUS: (j) => j % 3 },
      {},
      /"OS_STATUS" has the 3 values.*OS_MONTHS:OS_STATUS=VALUE/,
    ],
    [{ a: times, b: (j) => j % 3 }, { survival: ["a:b=7"] }, /none is "7"/],
    [{ a: times, b: event }, { survival: ["b:a"] }, /"a" has the \d+ values/],
    [{ a: times, b: event }, { survival: ["a", "b"] }, /TIME:EVENT/],
    [{ a: times, b: event }, { survival: ["a:c"] }, /"c", which is no column/],
  ])("refuses %#", (columns, options, message) =>
    expect(tested(columns, options)).rejects.toThrow(message),
  );

  test("too few events are told", async () => {
    const { untested } = await tested({ OS_MONTHS: times, OS_STATUS: (j) => +(j < 2) });
    expect(untested).toEqual([
      { phenotype: "OS_MONTHS:OS_STATUS", reason: expect.stringContaining("2 events") },
    ]);
  });

  test.each([
    [range(N).map((j) => -j), (j) => j + 1, () => 1],
    [range(N).map((j) => +(j < 30) + noise[j] / 100), (j) => j + 1, (j) => +(j < 30)],
    [range(N).map((j) => +(j < 30)), (j) => (j < 30 ? 1 + (j % 3) : 5), (j) => +(j < 30)],
  ])("a score that sorts the events is a finding: %#", async (score, OS_MONTHS, OS_STATUS) => {
    const samples = sheetOf({ OS_MONTHS, OS_STATUS });
    const [row] = (await associate(fitOf({ a: [[1]] }, { scores: [score] }), { samples })).rows;
    expect([row.pValue < 1e-10, row.effect, row.lower]).toEqual([true, Infinity, null]);
  });

  test("one repeated patient costs little", async () => {
    const columns = { OS_MONTHS: times, OS_STATUS: event, patient: (j) => `p${j || 1}` };
    const [row] = (await tested(columns)).rows;
    expect(row.subjects).toBe(N - 1);
    expect(row.statistic).toBeGreaterThan(0.8 * (await expected).rows[0].statistic);
  });

  test("the first death, in an outlier, is no finding", async () => {
    const scores = [extra.map((x, j) => (j === times.indexOf(Math.min(...times)) ? 12 : x))];
    const samples = sheetOf({ OS_MONTHS: times, OS_STATUS: () => 1 });
    expect(
      (await associate(fitOf({ a: [[1]] }, { scores }), { samples })).rows[0].pValue,
    ).toBeGreaterThan(1e-3);
  });
});

describe("codes and labels", () => {
  const age = (j) => 25 + ((7 * j) % 50);
  const knownWith = async (code, values, options) =>
    (await tested({ x: (j) => (j < 3 ? code : values(j)) }, options)).rows[0].samples;

  test.each([
    [-9, age],
    [-999, age],
    ["−999", age],
    [999, age],
    ["-99.0", age],
    [-1, age],
    [9999.9, age],
    [888, age],
    [-9, (j) => trait[j]],
    [9, (j) => j % 2],
    [99, (j) => 1 + (j % 4)],
    [-9, (j) => (j % 2 ? "F" : "M")],
  ])("%s is missing: %#", async (code, values) =>
    expect(await knownWith(code, values)).toBe(N - 3),
  );

  test.each([
    [99, age],
    [-7, (j) => 7 * (j % 5)],
    [-1, (j) => j % 2],
    [9, (j) => 6 + (j % 2)],
    [9, (j) => [0, 1, 3][j % 3]],
    [-9, (j) => Math.round(5 * trait[j])],
    [999, (j) => 10 * j],
  ])("%s is a value: %#", async (code, values) => expect(await knownWith(code, values)).toBe(N));

  test("codes are reported, and follow the option", async () => {
    const { warnings } = await tested({ age: (j) => [-9, -8, 999][j] ?? age(j) });
    expect(warnings).toMatchObject([
      {
        code: "CODE_AS_MISSING",
        message: expect.stringMatching(/"age".*-9, -8 and 999.*3 samples/),
      },
    ]);
    expect(await knownWith(-9, age, { missingCodes: ["none"] })).toBe(N);
    expect(await knownWith(0, age, { missingCodes: [0] })).toBe(N - 3);
  });

  test.each([
    ["round", (j) => j % 4, "4 groups"],
    ["wave", (j) => 100 + (j % 15), "15 groups"],
    ["age", (j) => 30 + (j % 15), "a number"],
    ["level", (j) => j, "a number"],
    ["level", (j) => (j % 4) / 2, "a number"],
  ])("the covariate %s is taken as it says: %#", async (name, values, how) => {
    const { rows, notes } = await tested({ trait, [name]: values }, { covariates: [name] });
    expect(rows[0].adjustedFor).toEqual([`${name} (as ${how})`]);
    expect(notes).toEqual([`The tests are adjusted for ${name} (as ${how}).`]);
  });

  test("an outlier in both a score and a trait is no finding", async () => {
    const own = fitOf({ a: [[1]] }, { scores: [noise.with(0, 60)] });
    const samples = sheetOf({ skewed: trait.with(0, 60), rare: (j) => +(j === 0), extra });
    const least = async (testRule) =>
      (await associate(own, { samples, covariates: ["extra"], testRule })).rows;
    expect((await least("paper")).at(-1).pValue).toBeLessThan(1e-30);
    expect((await least("design"))[0].pValue).toBeGreaterThan(0.01);
  });
});

describe("the command", () => {
  const block = (change) => ({
    values: randomRows(200, N, 3).map((row, i) => row.map((x, j) => x + change(i, j))),
    featureIds: ids("f", 200),
    sampleIds: ids("s", N),
  });
  const run = (path, change, columns) => {
    const records = sheetOf(columns ?? {});
    const sheet = write(
      path("s.tsv"),
      tableText([Object.keys(records[0]), ...records.map(Object.values)]),
    );
    const input = `a=${write(path("a.tsv"), tableText(cellsOf(block(change))))}`;
    return cli(
      "mcia",
      input,
      "--normalize=center",
      "--components=2",
      `--out=${path("out")}`,
      ...(columns ? [`--samples=${sheet}`] : []),
    );
  };

  test("names the samples that a component rests on, without a sheet", () => {
    const { stdout } = run(scratch(), (i, j) => (j < 3 && i < 100 ? 9 : 0));
    expect(stdout).toMatch(
      /- Factor1 rests on 3 samples, s[123], s[123] and s[123], which have 9\d%/,
    );
    expect(stdout).not.toMatch(/Factor2 rest/);
  });

  test("gives a hazard ratio, and draws Kaplan–Meier curves", () => {
    const path = scratch();
    const times = waits.map((x, j) => Math.exp(x - 2 * trait[j]));
    const { stdout } = run(path, (i, j) => (i < 50 ? trait[j] : 0), {
      OS_MONTHS: times,
      OS_STATUS: (j) => +(j % 4 > 0),
    });
    expect(stdout).toMatch(/Factor1 goes with a \w+ hazard in OS_MONTHS:OS_STATUS \(hazard ratio/);
    expect(
      cli("figures", path("out"), "--color=OS_STATUS", `--out=${path("figures")}`).status,
    ).toBe(0);
    expect(
      readFileSync(path("figures/Factor1-survival-0-OS_MONTHS_OS_STATUS.svg"), "utf8"),
    ).toMatch(/High: \d+ events in 30 samples/);
  });

  test("refuses a negative time before the fit, and names the sheet", () => {
    const { status, stderr } = run(scratch(), () => 0, {
      OS_MONTHS: waits,
      OS_STATUS: (j) => j % 2,
    });
    expect(status).toBe(2);
    expect(stderr).toMatch(/s\.tsv, sample "s\d+": The time "OS_MONTHS" is negative/);
  });
});

import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, describe, expect, onTestFinished } from "vitest";

const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";

/** Skipped without Chromium, except in CI. */
export const describeWithBrowser = describe.skipIf(
  !existsSync(executablePath) && !process.env.TENSOMICS_REQUIRE_SHARED,
);

let browser = null;
afterAll(async () => (await browser)?.close());

/** The test fails if the page logs anything, throws, opens a dialog or makes a request. */
export async function openPage(file) {
  browser ??= chromium.launch({ executablePath });
  const page = await (await browser).newPage({ viewport: { width: 1200, height: 900 } });
  page.setDefaultTimeout(0);
  const { href } = pathToFileURL(file);
  const noises = [];
  page.on("console", (message) => noises.push(message.text()));
  page.on("pageerror", (error) => noises.push(error.message));
  page.on("dialog", (dialog) => noises.push(dialog.message()));
  page.on("request", (request) => request.url() === href || noises.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(noises).toEqual([]);
  });
  await page.goto(href);
  return page;
}

/** Unfolds everything, waits for each figure, and gives their IDs. None may be blank. */
export async function drawAll(page) {
  await page.evaluate(() => {
    for (const part of document.querySelectorAll("details")) part.open = true;
    dispatchEvent(new Event("beforeprint"));
  });
  await page.waitForFunction(() => !document.querySelector("figure:not([data-drawn])"));
  const figures = await page.$$eval("figure", (all) =>
    all.map(({ id, innerHTML }) => ({
      id,
      isSound: /role-mark[^>]*><(path|line)/.test(innerHTML) && !/NaN|undefined/.test(innerHTML),
    })),
  );
  expect(figures.filter(({ isSound }) => !isSound)).toEqual([]);
  return figures.map(({ id }) => id);
}

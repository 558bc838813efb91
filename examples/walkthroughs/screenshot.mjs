/*
 * Takes the README's picture: a report's findings, and its part on IC1. See examples/README.md.
 *
 *   node screenshot.mjs REPORT.html PICTURE.png
 */

import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [report, path] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
});
const page = await browser.newPage({ viewport: { width: 1200, height: 1440 } });
await page.goto(pathToFileURL(report).href);
await page.evaluate(() => {
  const others =
    "section:not(#section-findings, #section-components), #section-components > :not(#about-IC1)";
  for (const part of document.querySelectorAll(others)) part.style.display = "none";
  document.querySelector("#about-IC1").open = true;
  // Figures are drawn as they come into view, or all at once for printing.
  dispatchEvent(new Event("beforeprint"));
});
await page.waitForFunction(() => !document.querySelector("#about-IC1 figure:not([data-drawn])"));
await page.screenshot({ path });
await browser.close();

/* Runs in the report. It draws each figure when that comes into view, and works its controls. */

declare const vega: typeof import("vega");
declare const vegaLite: typeof import("vega-lite");

/** As lib/report/page.ts writes them. */
interface Drawings {
  readonly common: object;
  readonly figures: Record<
    string,
    { spec: { encoding?: object }; choices: object[][]; heading: object }
  >;
}

const drawings: Drawings = JSON.parse(document.getElementById("drawings")?.textContent ?? "");
const tip = document.getElementById("tip") as HTMLElement;
const views = new Map<Element, import("vega").View>();

function showTip(
  _handler: unknown,
  event: MouseEvent | null,
  _item: unknown,
  value: unknown,
): void {
  tip.hidden = !event || value === null || value === undefined;
  if (!event) return;
  tip.textContent = `${value}`;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
  tip.style.top = `${event.clientY + 14}px`;
}

/** With its menus as they stand. */
function viewOf(figure: Element, more: object, options: object): import("vega").View {
  const { spec, choices } = drawings.figures[figure.id];
  const chosen = Array.from(
    figure.querySelectorAll("select"),
    (menu, c) => choices[c][menu.selectedIndex],
  );
  const encoding = chosen.length > 0 && { encoding: Object.assign({}, spec.encoding, ...chosen) };
  const whole = structuredClone({ ...drawings.common, ...spec, ...encoding, ...more });
  return new vega.View(vega.parse(vegaLite.compile(whole as never).spec), options);
}

async function draw(figure: Element): Promise<void> {
  figure.removeAttribute("data-drawn");
  views.get(figure)?.finalize();
  const view = viewOf(
    figure,
    {},
    { renderer: "svg", container: figure.querySelector(".plot"), tooltip: showTip },
  );
  views.set(figure, view);
  await view.runAsync();
  figure.setAttribute("data-drawn", "");
}

async function save(figure: Element): Promise<void> {
  const view = viewOf(figure, { title: drawings.figures[figure.id].heading }, { renderer: "none" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([await view.toSVG()], { type: "image/svg+xml" }));
  link.download = `${figure.id}.svg`;
  link.click();
  view.finalize();
}

function drawOnce(figure: Element): void {
  if (!views.has(figure)) draw(figure);
}

function openTarget(): void {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) if (isIntersecting) drawOnce(target);
  },
  { rootMargin: "600px" },
);
const figures = Array.from(document.querySelectorAll("figure"));
for (const figure of figures) {
  watcher.observe(figure);
  figure.addEventListener("change", () => draw(figure));
  figure.querySelector("button")?.addEventListener("click", () => save(figure));
}
addEventListener("beforeprint", () =>
  figures.filter((own) => !own.closest("details:not([open])")).forEach(drawOnce),
);
addEventListener("hashchange", openTarget);
openTarget();

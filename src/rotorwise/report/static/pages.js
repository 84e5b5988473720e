// Draws the plots, and works their switches, the tabs, a report's links and printing.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pages = all(".page"); // a report has many, and the server none
const CONFIG = {
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};

function linkTo(recording) {
  if (!pages.length) return `/recordings/R${recording}`;
  return document.getElementById(`R${recording}`) && `#R${recording}`;
}

const floats = ({ bdata }) => new Float32Array(Uint8Array.from(atob(bdata), (letter) => letter.charCodeAt(0)).buffer);

// One point a pixel, the highest, between `low` and `high`. More would paint a thick band, and hide what is behind.
function thin(trace, [low, high], pixels) {
  const [xs, ys, x, y] = [trace.x && floats(trace.x), floats(trace.y), [], []];
  let last = null;
  ys.forEach((height, place) => {
    const at = xs ? xs[place] : trace.x0 + place * trace.dx;
    const pixel = Math.floor(((at - low) / (high - low)) * pixels);
    const column = pixel < 0 || pixel > pixels ? Math.floor(pixel / 8) * 8 + 0.5 : pixel; // coarser out of sight
    if (column !== last) [x[x.length], y[y.length], last] = [at, height, column];
    else if (height > y.at(-1)) [x[x.length - 1], y[y.length - 1]] = [at, height];
  });
  Object.assign(trace, { x, y });
}

// A plot is always made afresh from its JSON and the state of its switches, and keeps its zoom.
function draw(plot) {
  const figure = plot.closest("figure");
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const [log, depth] = ["log", "depth"].map((name) => figure.querySelector(`[data-switch=${name}]`));
  const config = { ...CONFIG };
  for (const key of all("[data-group]", figure)) {
    for (const trace of data) if (trace.legendgroup === key.dataset.group) trace.visible = key.checked;
  }
  layout.uirevision = "kept";
  const spectra = data.filter((trace) => trace.meta === "peaks");
  spectra.forEach((trace) => thin(trace, (plot.layout ?? layout).xaxis.range, plot.clientWidth));
  if (log) {
    const type = log.checked ? "log" : "linear";
    const ticks = log.checked ? { dtick: 1, tickformat: "~g" } : {};
    Object.assign(layout.yaxis, { type, range: layout.meta[type], uirevision: type }, ticks);
  }
  if (depth?.checked) {
    for (const trace of data) {
      trace.type = "scatter3d";
      if (/triangle|star/.test(trace.marker.symbol)) trace.marker.symbol = "square"; // 3-D has few shapes
      trace.marker.size = trace.marker.symbol === "x" ? 2 : 4;
    }
    Object.assign(layout, { scene: layout.meta.scene, margin: { l: 0, r: 0, t: 0, b: 0 } });
    config.modeBarButtons = [["resetCameraDefault3d", "toImage"]];
  }
  const first = !plot.data;
  Plotly.react(plot, data, { ...layout, width: plot.clientWidth, height: plot.clientHeight }, config);
  if (first) {
    if (spectra.length) plot.on("plotly_relayout", () => draw(plot));
    plot.on("plotly_click", ({ points: [point] }) => {
      const link = point.data.type !== "scatter3d" && point.customdata && linkTo(point.customdata);
      if (link) location.href = link;
    });
  }
}

// Plots are drawn as they come near the screen, and again when their width changes.
const needsDrawing = (plot) => plot.clientWidth && plot.layout?.width !== plot.clientWidth;
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) if (needsDrawing(target)) draw(target);
});
const nearing = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && resized.observe(target)),
  { rootMargin: "200px" },
);
all(".plot").forEach((plot) => nearing.observe(plot));

document.addEventListener("change", ({ target }) => {
  const plot = target.closest("figure")?.querySelector(".plot");
  if (plot) draw(plot);
});

function showPanel(panel) {
  const panels = all(":scope > .panel", panel.parentElement);
  const buttons = all(":scope > .tabs button", panel.parentElement);
  panels.forEach((own) => own.classList.toggle("away", own !== panel));
  buttons.forEach((button, place) => button.setAttribute("aria-pressed", panels[place] === panel));
}

for (const tabbed of all(".tabbed")) {
  all(":scope > .tabs button", tabbed).forEach((button, place) => {
    button.addEventListener("click", () => showPanel(all(":scope > .panel", tabbed)[place]));
  });
}

function followAddress() {
  const target = document.getElementById(location.hash.slice(1));
  if (pages.length) {
    const page = pages.includes(target) ? target : pages[0];
    pages.forEach((own) => own.classList.toggle("away", own !== page));
    page.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (target?.closest(".panel")) {
    showPanel(target.closest(".panel"));
    target.scrollIntoView();
  }
}
addEventListener("hashchange", followAddress);
followAddress();

for (const link of pages.length ? all('a[href^="#"]') : []) {
  if (!document.getElementById(link.hash.slice(1))) link.removeAttribute("href");
}

// From its first page a report prints whole, but for single recordings; from any other, that page alone.
addEventListener("beforeprint", () => {
  const whole = pages.length && !pages[0].matches(".away");
  pages.forEach((page) => page.classList.toggle("due", whole ? !/^R\d/.test(page.id) : !page.matches(".away")));
  document.body.classList.add("printing");
  for (const plot of all(".plot").filter(needsDrawing)) {
    draw(plot);
    resized.observe(plot);
  }
});
addEventListener("afterprint", () => document.body.classList.remove("printing"));

// One look for every plot, on top of Chart.js.
"use strict";

const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const chainColour = (index) => themed("chains").split(/\s+/)[index] ?? themed("soft");

// `colour` is #rrggbb.
const faded = (colour, opacity) => colour + Math.round(255 * opacity).toString(16).padStart(2, "0");

const pointsOf = (xs, ys) => xs.map((x, i) => ({ x, y: ys[i] ?? NaN }));

function line(data, colour, more = {}) {
  const lone = data.filter((point) => !Number.isNaN(point.y)).length === 1;
  const style = { borderColor: colour, backgroundColor: colour, borderWidth: 1.75 };
  return { data, ...style, pointRadius: lone ? 3 : 0, borderJoinStyle: "round", ...more };
}

// A dashed line at `y`, from 0 to `end`.
const level = (y, end, colour = themed("soft")) =>
  line(pointsOf([0, end], [y, y]), colour, { borderWidth: 1.25, borderDash: [5, 4] });

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const countTick = (value) => compact.format(value).replace("K", "k");

// As many digits as it takes to tell neighbouring ticks apart.
function valueTick(value, index, ticks) {
  const step = Math.abs((ticks[1]?.value ?? 0) - ticks[0].value) || 1;
  if (Math.abs(value) < step / 1e6) return "0";
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 2;
  const rounded = Number(value.toPrecision(Math.min(Math.max(digits, 1), 16)));
  return Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

function axis({ ticks, title, ...more }, ruled) {
  const color = themed("soft");
  return {
    type: "linear",
    grid: { display: ruled, color: themed("grid"), drawBorder: false, drawTicks: false },
    title: { display: Boolean(title), text: title, color, padding: 0 },
    ticks: {
      color,
      padding: 6,
      maxRotation: 0,
      maxTicksLimit: 7,
      includeBounds: false,
      callback: valueTick,
      ...ticks,
    },
    ...more,
  };
}

const drawsAxis = (end, title = "draws, all chains") => ({
  min: 0,
  max: end,
  title,
  ticks: { callback: countTick },
});

const shadeWarmup = {
  id: "warmup",
  beforeDatasetsDraw({ ctx, chartArea: area, scales }, _, { until }) {
    if (!until) return;
    const width = Math.min(scales.x.getPixelForValue(until), area.right) - area.left;
    ctx.fillStyle = faded(themed("soft"), 0.14);
    ctx.fillRect(area.left, area.top, width, area.height);
  },
};

// Draws or redraws. Data sets that have a label get a legend.
function plot(canvas, datasets, x, y, warmup = 0) {
  Chart.defaults.font = { ...Chart.defaults.font, family: themed("sans"), size: 11 };
  const labels = { color: themed("soft"), boxWidth: 14, boxHeight: 0, filter: (item) => item.text };
  const options = {
    animation: false,
    parsing: false,
    maintainAspectRatio: false,
    events: [],
    scales: { x: axis(x, false), y: axis(y, true) },
    plugins: {
      legend: { display: datasets.some((set) => set.label), align: "end", labels },
      tooltip: { enabled: false },
      warmup: { until: warmup },
    },
  };
  const chart = Chart.getChart(canvas);
  if (chart) {
    chart.data.datasets = datasets;
    chart.options = options;
    chart.update();
  } else {
    canvas.setAttribute("role", "img");
    new Chart(canvas, { type: "line", data: { datasets }, options, plugins: [shadeWarmup] });
  }
  canvas.ariaLabel = canvas.closest("figure").querySelector("figcaption").textContent;
}

// Shows or hides a canvas's figure, and says which.
function showFigure(canvas, wanted) {
  canvas.closest("figure").hidden = !wanted;
  return wanted;
}

// Limits that suit the later part of a history, so that its wild start does not flatten the rest.
function laterRange(draws, serieses, always = []) {
  const later = (values) => values.filter((_, i) => draws[i] >= draws.at(-1) / 8);
  const values = [...serieses.flatMap(later), ...always].filter(Number.isFinite);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return high > low ? { min: low - (high - low) / 10, max: high + (high - low) / 10 } : {};
}

// The plots of one parameter by chain, and those of the whole run.
"use strict";

const fromThousandths = (values) => values.map((value) => (value === null ? NaN : value / 1000));

function plotTrace(plots) {
  const valueOf = (units) => (units === null ? NaN : plots.low + units * plots.unit);
  const thinned = plots.chains.some((chain) => chain.step > 1);
  const opacity = thinned && plots.chains.length > 1 ? 0.6 : 0.85;
  const traces = plots.chains.map((chain, index) => {
    const data = chain.trace.map((y, i) => ({ x: chain.origin + i * chain.step, y: valueOf(y) }));
    return line(data, faded(chainColour(index), opacity), { borderWidth: 1 });
  });
  const marks = plots.chains
    .flatMap((chain) => chain.divergent)
    .filter(([x]) => x > plots.warmup)
    .map(([x, y]) => ({ x, y: valueOf(y) }))
    .sort((a, b) => a.x - b.x);
  const dots = { showLine: false, pointRadius: 3, borderColor: themed("card"), borderWidth: 1 };

  // The scale suits the draws that count; a warm-up may run off it.
  let [min, max, end] = [Infinity, -Infinity, 1];
  for (const { x, y } of traces.flatMap((trace) => trace.data)) {
    end = Math.max(end, x);
    if (x - 2 * plots.chains[0].step <= plots.warmup || Number.isNaN(y)) continue;
    [min, max] = [Math.min(min, y), Math.max(max, y)];
  }
  const range = max > min ? { min: min - (max - min) / 20, max: max + (max - min) / 20 } : {};
  const shaded = plots.chains.some((chain) => chain.origin <= plots.warmup);
  const notes = [
    thinned && "the lowest and highest draw of each stretch",
    shaded && "warm-up is shaded",
    marks.length > 0 && "red dots are divergences",
  ];
  write(byId("trace-note"), notes.filter(Boolean).join("; "));
  const x = { ...drawsAxis(end, "draw"), min: shaded ? 0 : plots.warmup };
  plot(byId("trace"), [line(marks, themed("bad"), dots), ...traces], x, range, plots.warmup);
}

// A Gaussian kernel over the bins, with Silverman's width for the draws that were kept.
function smoothed(bins, kept) {
  const total = bins.reduce((sum, height) => sum + height, 0);
  let below = 0;
  const cumulative = bins.map((height) => (below += height) / total);
  const quantile = (share) => cumulative.findIndex((value) => value >= share);
  const spread = Math.min((quantile(0.75) - quantile(0.25)) / 1.34, bins.length / 6);
  const width = Math.max(0.9 * spread * kept ** -0.2, 0.7);
  return bins.map((_, at) => {
    const weights = bins.map((__, i) => Math.exp(-0.5 * ((i - at) / width) ** 2));
    const sum = weights.reduce((a, b) => a + b);
    return weights.reduce((a, weight, i) => a + weight * bins[i], 0) / sum;
  });
}

function plotDensity({ chains, discrete, low, high }) {
  const datasets = chains.map((chain, index) => {
    const colour = chainColour(index);
    const bins = fromThousandths(chain.histogram);
    const heights = discrete ? [0, ...bins, 0] : smoothed(bins, chain.kept);
    const place = (i) => low + (discrete ? i - 1 : ((high - low) * (i + 0.5)) / bins.length);
    const data = heights.map((y, i) => ({ x: place(i), y }));
    const shape = { fill: "origin", stepped: discrete && "middle" };
    return line(data, colour, { ...shape, backgroundColor: faded(colour, 0.16 / chains.length) });
  });
  const x = discrete ? { min: low - 1, max: high + 1 } : { min: low, max: high };
  const longLabels = Math.abs(low) > 1000 * (x.max - x.min);
  if (longLabels) x.ticks = { maxTicksLimit: 3 };
  plot(byId("density"), datasets, { ...x, title: "value" }, { min: 0, display: false });
}

function plotRanks({ chains }) {
  if (!showFigure(byId("ranks"), chains.length > 1)) return;
  const datasets = chains.map((chain, index) => {
    const heights = fromThousandths([...chain.ranks, chain.ranks.at(-1)]);
    const data = heights.map((y, i) => ({ x: (100 * i) / chain.ranks.length, y }));
    return line(data, chainColour(index), { stepped: true, borderWidth: 1.5 });
  });
  const x = { min: 0, max: 100, title: "rank among all chains, %" };
  plot(byId("ranks"), [...datasets, level(1, 100)], x, { min: 0, suggestedMax: 2 });
}

function plotAutocorrelation({ chains }) {
  const datasets = chains.map((chain, index) => {
    const data = fromThousandths(chain.autocorrelation).map((y, i) => ({ x: i * chain.lag, y }));
    return line(data, chainColour(index), { borderWidth: 1.5 });
  });
  const end = Math.max(...datasets.map((set) => set.data.at(-1).x));
  const y = { suggestedMin: 0, max: 1, ticks: { stepSize: 0.25 } };
  plot(byId("autocorrelation"), [...datasets, level(0, end)], drawsAxis(end, "lag"), y);
}

// `plots` is null if there are none for this parameter.
function showParameter(row, plots, run) {
  byId("parameter-section").hidden = !row;
  byId("parameter-plots").hidden = !plots;
  if (!row) return;
  const [name, mean, error, , , , , bulk, tail, rhat] = plots?.row ?? row;
  const sizes = `bulk ESS ${grouped(bulk)} · tail ESS ${grouped(tail)}`;
  const figures = `mean ${mean} · MCSE ${error} · ${sizes} · R\u2011hat ${rhat}`;
  const absent = "has no plots here: a report holds those of the 250 that mix worst (see --params)";
  const chains = plots?.chains ?? [];
  const legend = chains.map((_, index) => swatch(index, `${index ? "" : "chain "}${index + 1}`));
  const all = run.chain_states?.length ?? 0;
  if (plots && all > chains.length) legend.push(`of ${all}`);
  write(byId("chosen"), name);
  write(byId("chosen-note"), plots || run.status === "running" ? figures : absent);
  byId("legend").replaceChildren(...(legend.length > 1 ? legend : []));
  if (!plots) return;
  plotRanks(plots);
  plotTrace(plots);
  plotDensity(plots);
  plotAutocorrelation(plots);
}

function plotTours(lengths) {
  const seen = lengths.filter((item) => item.observed > 0);
  const shown = lengths.slice(0, seen.length + 1);
  const curve = (key) => shown.filter((item) => item[key] > 0).map((i) => ({ x: i.x, y: i[key] }));
  const datasets = [line(curve("observed"), themed("busy"), { label: "seen", pointRadius: 2.5 })];
  if (curve("bound").length)
    datasets.push(line(curve("bound"), themed("ink"), { label: "certificate", borderDash: [5, 4] }));
  const ticksAt = (values) => (scale) => {
    scale.ticks = values.filter((v) => v >= scale.min && v <= scale.max).map((value) => ({ value }));
  };
  const decades = Array.from({ length: 24 }, (_, i) => Number(`1e${i - 12}`));
  const logarithmic = (values, callback) => ({
    type: "logarithmic",
    afterBuildTicks: ticksAt(values),
    ticks: { callback },
  });
  const steps = shown.map((item) => item.x);
  const x = { ...logarithmic(steps, countTick), min: 1, max: steps.at(-1), title: "x" };
  const decade = (value) => (value < 1e-3 ? value.toExponential() : countTick(value));
  plot(byId("tours"), datasets, x, logarithmic(decades, decade));
}

// `plots`, if there are any, add the chosen parameter to the worst of all.
function showHistory(run, plots) {
  const { draws, ess_bulk: bulk, ess_tail: tail, rhat, divergences } = run.history;
  byId("history-section").hidden = draws.length === 0;
  const x = drawsAxis(draws.at(-1));
  const curve = (values, colour, label) => line(pointsOf(draws, values), colour, { label });
  const label = plots?.row[0].slice(0, 20);
  const chosen = (key) =>
    plots ? [line(pointsOf(plots.history.draws, plots.history[key]), themed("soft"), { label })] : [];

  showFigure(byId("divergences"), run.divergences > 0);
  showFigure(byId("tours"), run.tour_lengths?.some((item) => item.observed > 0) ?? false);
  const sizes = [curve(bulk, chainColour(0), "lowest bulk"), curve(tail, chainColour(2), "tail")];
  plot(byId("ess"), [...sizes, ...chosen("ess_bulk")], x, { min: 0, ticks: { callback: countTick } });
  const ratios = [curve(rhat, chainColour(0), "highest"), ...chosen("rhat"), level(1.01, x.max)];
  plot(byId("rhat"), ratios, x, laterRange(draws, [rhat], [1, 1.01]));
  if (run.divergences > 0)
    plot(byId("divergences"), [curve(divergences, themed("bad"))], x, { min: 0, ticks: { precision: 0 } });
  if (!byId("tours").closest("figure").hidden) plotTours(run.tour_lengths);
}

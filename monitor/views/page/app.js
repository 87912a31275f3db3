// Gets the figures, from the server or from inside a report, and has them shown.
"use strict";

// The page rests this many times as long as the server took, so it costs a small share of it.
const REST_PER_REQUEST = 25;
const SHORTEST_REST = 500;
const WIDE_TABLE = 200;

const state = { id: null, run: null, plots: null, chosen: null, tableVersion: null, tableDue: 0 };
let table, report;
let wake = () => {};

class Unreachable extends Error {}

async function ask(view, query = {}, method = "GET") {
  if (report) return view === "plots" ? (report.plots[query.parameter] ?? null) : report[view];
  const token = new URLSearchParams(location.search).get("token");
  const address = `${view}?${new URLSearchParams({ token, ...query })}`;
  const response = await fetch(address, { method }).catch(() => null);
  if (!response?.ok) throw new Unreachable();
  return response.json();
}

function draw() {
  const { run, plots } = state;
  byId("run").hidden = !run;
  byId("stop").hidden = !run?.can_stop;
  if (!run) return;
  showSummary(run);
  showGoals(run);
  showParameter(table.rows[state.chosen] ?? plots?.row, plots, run);
  showHistory(run, plots);
  table.chosen = state.chosen;
  table.draw();
}

// A wide table is the one costly answer, so it keeps a slower pace of its own.
async function refreshTable({ id, version, status }) {
  const start = performance.now();
  const resting = table.rows.length > WIDE_TABLE && status === "running" && start < state.tableDue;
  if (version === state.tableVersion || resting) return;
  const rows = await ask("table", { id });
  if (id !== state.id) return;
  state.tableVersion = version;
  state.tableDue = start + REST_PER_REQUEST * (performance.now() - start);
  table.show(rows ?? []);
}

// Gives the milliseconds that it waited for the server, the table aside.
async function refresh() {
  const { id } = state;
  const start = performance.now();
  const run = await ask("run", { id });
  if (id !== state.id) return 0;
  if (run?.worst.length) state.chosen ??= run.worst[0].index;
  const parameter = state.chosen;
  const changed = run?.version !== state.run?.version;
  const plots = run && changed && parameter !== null ? await ask("plots", { id, parameter }) : null;
  const waited = performance.now() - start;
  if (run) await refreshTable(run);
  if (!changed || id !== state.id) return waited;
  state.run = run;
  if (parameter === state.chosen) state.plots = plots;
  draw();
  return waited;
}

async function chooseParameter(parameter) {
  const { id } = state;
  const plots = await ask("plots", { id, parameter }).catch(() => undefined);
  if (id !== state.id || plots === undefined) return;
  Object.assign(state, { chosen: parameter, plots });
  draw();
  byId("parameter-section").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function chooseRun(id) {
  Object.assign(state, { id, run: null, plots: null, chosen: null });
  Object.assign(state, { tableVersion: null, tableDue: 0 });
  setStopButton("Stop");
  wake();
}

function setStopButton(text) {
  write(byId("stop"), text);
  byId("stop").classList.toggle("armed", text === "Really stop?");
  byId("stop").disabled = text === "Stopping…";
}

// A stop cannot be undone, so it takes two clicks.
function onStopClick() {
  if (!byId("stop").classList.contains("armed")) return setStopButton("Really stop?");
  setStopButton("Stopping…");
  return ask("stop", { id: state.id }, "POST").then(wake, () => setStopButton("Stop"));
}

// Gives the milliseconds to rest, or null once the server has said that it is closing.
async function poll() {
  const { runs, closing } = await ask("runs");
  if (runs.length && !runs.some((run) => run.id === state.id))
    chooseRun((runs.find((run) => run.status === "running") ?? runs[0]).id);
  showRuns(runs, state.id, chooseRun);
  const waited = await refresh();
  write(byId("link"), closing ? "tourstop has exited" : "live", closing ? "plain" : "good");
  if (closing) return null;
  return Math.min(Math.max(REST_PER_REQUEST * waited, SHORTEST_REST), 2000);
}

async function follow() {
  for (;;) {
    const rest = await poll().catch((error) => {
      write(byId("link"), "no connection; these figures are old", "bad");
      if (!(error instanceof Unreachable)) console.error(error);
      return 2000;
    });
    if (rest === null) return;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, rest);
    });
  }
}

addEventListener("DOMContentLoaded", () => {
  report = JSON.parse(byId("report")?.textContent ?? "null");
  table = new ParameterTable(chooseParameter);
  byId("stop").onclick = onStopClick;
  byId("stop").onblur = () => byId("stop").disabled || setStopButton("Stop");
  byId("copy").onclick = () => navigator.clipboard.writeText(byId("methods").textContent);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  if (!report) return follow();
  state.id = report.run.id;
  write(byId("link"), "report", "plain");
  return refresh();
});

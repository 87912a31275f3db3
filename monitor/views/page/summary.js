// The parts of the page that are words: the list of runs, the answers, warnings and chains.
"use strict";

function showRuns(runs, chosenId, choose) {
  byId("empty").hidden = runs.length > 0;
  byId("runs").hidden = runs.length < 2;
  const make = () =>
    element("button", {}, element("strong"), element("small"), element("progress"));
  fill(byId("runs"), runs, make, (button, run) => {
    const [name, facts, bar] = button.children;
    const state = run.remaining ? `${run.remaining} to go` : run.status;
    write(name, run.run);
    write(facts, `${state} · ${countTick(run.received ?? 0)} draws`);
    bar.value = run.progress ?? 0;
    button.dataset.tone = run.tone;
    button.ariaCurrent = String(run.id === chosenId);
    button.onclick = () => choose(run.id);
  });
}

function showAnswers(run) {
  const running = run.status === "running";
  const fallback = { holding_back: "Nothing.", finish: "It has finished." };
  if (run.goals.some((goal) => goal.state === "open")) fallback.finish = "There is no estimate.";
  else if (running) fallback.finish = "It is finishing now.";
  for (const key of ["verdict", "draws", "health", "holding_back", "finish"])
    write(byId(key), run[key].text || fallback[key], run[key].tone);
  for (const key of ["holding_back", "finish"])
    byId(key).parentElement.hidden = !running && !run.holding_back.text;
  write(byId("finish-question"), running ? "When will it finish?" : "When would it finish?");
  write(byId("name"), run.run);
  const received = `${count(run.received ?? 0)} draws received`;
  write(byId("facts"), run.elapsed ? `${received} in ${run.elapsed}` : received);
  const known = running && run.progress !== null;
  document.title = `${known ? `${Math.floor(100 * run.progress)}%` : run.status} · ${run.run}`;
}

function showWarnings(warnings) {
  const make = () => element("li", {}, element("strong"), element("span"));
  fill(byId("warnings"), warnings, make, (item, warning) => {
    write(item.firstChild, warning.code);
    write(item.lastChild, warning.message);
  });
}

function swatch(index, text) {
  const node = element("span", { className: "swatch" }, text);
  node.style.setProperty("--tone", chainColour(index));
  return node;
}

const CHAIN_COLUMNS = [
  ["label", "Source", String],
  ["state", "State", String],
  ["received", "Received", count],
  ["rate", "Draws a second", (rate) => (rate < 10 ? rate.toPrecision(2) : count(rate))],
  ["tours", "Tours", count],
  ["divergences", "Divergences", count],
  ["lost", "Lost", count],
  ["ebfmi", "E-BFMI", (value) => value.toFixed(2)],
];

function chainCell(chain, [key, , format]) {
  const value = chain[key] ?? null;
  const className = format === String ? "text" : "";
  const cell = element("td", { className }, value === null ? "-" : format(value));
  if (key === "state" && ["missing", "silent", "died"].includes(value)) cell.dataset.tone = "bad";
  if (["divergences", "lost"].includes(key) && value > 0) cell.dataset.tone = "warn";
  return cell;
}

function showChains(chains) {
  const columns = CHAIN_COLUMNS.filter(([key]) => chains.some((chain) => chain[key]));
  const headings = columns.map(([, heading, format]) =>
    element("th", { className: format === String ? "text" : "" }, heading),
  );
  const rows = chains.map((chain, index) => {
    const cells = columns.map((column) => chainCell(chain, column));
    return element("tr", {}, element("td", {}, swatch(index, String(chain.chain))), ...cells);
  });
  const head = element("tr", {}, element("th", {}, "Chain"), ...headings);
  byId("chains").replaceChildren(head, ...rows);
}

function showSummary(run) {
  showAnswers(run);
  showWarnings(run.warnings ?? []);
  showChains(run.chain_states ?? []);
  write(byId("regenerator"), run.regenerator ? `regenerations from ${run.regenerator}` : "");
  byId("methods-section").hidden = !run.methods;
  write(byId("methods"), run.methods ?? "");
}

// Each goal: its progress, and its interval closing on the target.
"use strict";

const GUARANTEES = {
  certified: "Holds at every sample size at once, given the tail certificate.",
  regenerative: "Rests on the central limit theorem for independent tours.",
  asymptotic: "Rests on the central limit theorem with estimated autocorrelation.",
  "no guarantee": "The draws contradict what the guarantee would rest on.",
  "no draws": "The guarantee is known once draws count.",
};
const GOAL_TONES = { open: "busy", met: "good", refuted: "bad" };

function targetsOf({ threshold, half_width: width, lower, upper }) {
  if (Number.isFinite(threshold)) return [threshold];
  if (![width, lower, upper].every(Number.isFinite)) return [];
  return [(lower + upper) / 2 - width, (lower + upper) / 2 + width];
}

function plotEntry(canvas, entry) {
  const { draws, estimate, lower, upper } = entry.history;
  canvas.parentElement.hidden = draws.length === 0;
  const colour = themed(GOAL_TONES[entry.state]);
  const targets = targetsOf(entry);
  const edge = { borderWidth: 1, backgroundColor: faded(colour, 0.14) };
  const datasets = [
    ...targets.map((target) => level(target, draws.at(-1), themed("ink"))),
    line(pointsOf(draws, estimate), colour),
    line(pointsOf(draws, lower), faded(colour, 0.45), edge),
    line(pointsOf(draws, upper), faded(colour, 0.45), { ...edge, fill: "-1" }),
  ];
  const range = laterRange(draws, [estimate, lower, upper], targets);
  const negative = [...estimate, ...lower, ...targets].some((value) => value < 0);
  if (range.min < 0 && !negative) range.min = 0;
  if (/^ess/i.test(entry.goal)) Object.assign(range, { min: 0, ticks: { callback: countTick } });
  plot(canvas, datasets, drawsAxis(draws.at(-1)), range);
}

function makeEntry() {
  const frame = element("div", { className: "plot" }, element("canvas"));
  return element("figure", {}, element("figcaption"), frame);
}

function showGoal(card, goal) {
  const part = (name) => card.querySelector(`.${name}`);
  const percent = `${Math.floor(100 * goal.progress)}%`;
  const time = goal.remaining === "open" ? "" : ` · ${goal.remaining} to go`;
  card.dataset.tone = GOAL_TONES[goal.state];
  card.querySelector("progress").value = goal.progress;
  write(part("goal-name"), goal.goal);
  write(part("remaining"), goal.state === "open" ? percent + time : goal.state);
  write(part("guarantee"), goal.guarantee);
  part("guarantee").dataset.kind = goal.guarantee;
  part("guarantee").title = GUARANTEES[goal.guarantee];
  const entries = goal.count > goal.entries.length ? goal.entries.slice(0, 1) : goal.entries;
  const share = goal.count > entries.length ? `; ${count(goal.met)} of ${count(goal.count)} met` : "";
  card.style.setProperty("--plots", entries.length);
  fill(part("entries"), entries, makeEntry, (figure, entry) => {
    write(figure.firstChild, entry.text.replace(/, (?=[^ ]*\])/, ",\u00a0") + share);
    plotEntry(figure.querySelector("canvas"), entry);
  });
}

function showGoals(run) {
  const entries = run.goals.flatMap((goal) => goal.entries);
  const bounded = entries.some((entry) => Number.isFinite(entry.lower ?? entry.upper));
  const confidence = `${Number((100 * run.confidence).toPrecision(10))}% confidence`;
  byId("goals-section").hidden = run.goals.length === 0;
  write(byId("confidence"), `targets are dashed${bounded ? `; intervals have ${confidence}` : ""}`);
  const make = () => document.importNode(byId("goal").content.firstElementChild, true);
  fill(byId("goals"), run.goals, make, showGoal);
}

// Small helpers for the document. Text from a run only ever goes in as text, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en", { maximumFractionDigits: 0 });
const grouped = (text) => (/^\d+$/.test(text) ? count(Number(text)) : text);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Leaves unchanged text alone, so that a selection in it survives an update.
function write(node, text, tone) {
  if (node.textContent !== text) node.textContent = text;
  if (tone) node.dataset.tone = tone;
}

// Gives `parent` a child for each item, and reuses those it has, so that a click is never lost.
function fill(parent, items, make, update) {
  while (parent.children.length > items.length) {
    const last = parent.lastElementChild;
    for (const canvas of last.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
    last.remove();
  }
  while (parent.children.length < items.length) parent.append(make());
  items.forEach((item, index) => update(parent.children[index], item, index));
}

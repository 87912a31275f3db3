// The table of parameters. Only the rows in sight are in the document, however many there are.
"use strict";

const HEADINGS = ["Name", "Mean", "MCSE", "SD", "5%", "50%", "95%", "Bulk ESS", "Tail ESS", "R-hat"];
const ROW_HEIGHT = 32;
const ROWS_DRAWN = 40;

class ParameterTable {
  rows = []; // the cells under HEADINGS, then a bit for each figure that is doubtful
  order = []; // the indices of the rows that match the search, sorted
  sortedBy = null;
  direction = 1;
  chosen = null;

  constructor(choose) {
    this.choose = choose;
    HEADINGS.forEach((heading, column) => {
      const button = element("button", { onclick: () => this.sortBy(column) }, heading);
      byId("headings").append(element("th", {}, button));
    });
    byId("scroller").onscroll = () => this.draw();
    byId("search").oninput = () => this.arrange(true);
  }

  show(rows) {
    this.rows = rows;
    byId("table-section").hidden = rows.length === 0;
    this.arrange(false);
  }

  sortBy(column) {
    const worstFirst = HEADINGS[column] === "R-hat" ? -1 : 1;
    this.direction = column === this.sortedBy ? -this.direction : worstFirst;
    this.sortedBy = column;
    [...byId("headings").children].forEach((heading, index) => {
      heading.ariaSort = index !== column ? null : this.direction > 0 ? "ascending" : "descending";
    });
    this.arrange(true);
  }

  // Figures that do not exist go last either way.
  comparison() {
    const keys = this.rows.map((row) => (this.sortedBy ? parseFloat(row[this.sortedBy]) : row[0]));
    const { compare } = new Intl.Collator("en", { numeric: true });
    if (!this.sortedBy) return (a, b) => this.direction * compare(keys[a], keys[b]);
    return (a, b) => isNaN(keys[a]) - isNaN(keys[b]) || this.direction * (keys[a] - keys[b]) || 0;
  }

  arrange(fromTop) {
    const wanted = byId("search").value.trim().toLowerCase();
    const matches = (index) => this.rows[index][0].toLowerCase().includes(wanted);
    this.order = [...this.rows.keys()].filter(matches);
    if (this.sortedBy !== null) this.order.sort(this.comparison());
    const share = wanted ? `${count(this.order.length)} of ` : "";
    write(byId("count"), `${share}${count(this.rows.length)}; choose one to plot it`);
    if (fromTop) byId("scroller").scrollTop = 0;
    this.draw();
  }

  draw() {
    const top = Math.floor(byId("scroller").scrollTop / ROW_HEIGHT) - ROWS_DRAWN / 4;
    const first = Math.max(Math.min(top, this.order.length - ROWS_DRAWN), 0);
    const shown = this.order.slice(first, first + ROWS_DRAWN);
    const after = this.order.length - first - shown.length;
    byId("parameters").style.margin = `${first * ROW_HEIGHT}px 0 ${after * ROW_HEIGHT}px`;
    const make = () => {
      const cells = HEADINGS.slice(1).map(() => element("td"));
      return element("tr", {}, element("td", {}, element("button")), ...cells);
    };
    fill(byId("rows"), shown, make, (node, index) => this.drawRow(node, index));
  }

  drawRow(node, index) {
    const row = this.rows[index];
    const [name, ...cells] = node.children;
    write(name.firstChild, row[0]);
    name.title = row[0];
    cells.forEach((cell, i) => {
      write(cell, HEADINGS[i + 1].endsWith("ESS") ? grouped(row[i + 1]) : row[i + 1]);
      if ((row.at(-1) >> i) & 1) cell.dataset.tone = "warn";
      else delete cell.dataset.tone;
    });
    node.ariaCurrent = String(index === this.chosen);
    node.onclick = () => this.choose(index);
  }
}

// A plot stacks the named series of the last minute's samples.

import { context, fill, make, palette, setText } from "./dom.js";

const maxSeries = 6; // past that, the smallest are summed
const minColumns = 20;
const recent = 4; // the samples that the legend averages
const axisWidth = 52;
const rest = "(the rest)", restColor = "#566377";

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export class Plot {
  colors = new Map();
  rows = [];
  gaps = []; // the columns that follow a time in which nothing was measured
  pointer = null;

  constructor(figure, field, format) {
    Object.assign(this, { figure, field, format, canvas: figure.querySelector("canvas") });
    this.canvas.onpointermove = (e) => this.point(e.offsetX);
    this.canvas.onpointerleave = () => this.point(null);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  point(left) {
    this.pointer = left;
    this.draw();
  }

  update(samples) {
    this.rows = samples.map((sample) => new Map(Object.entries(sample[this.field])));
    this.gaps = [...samples.keys()].filter((i) => i > 0 && samples[i].spell !== samples[i - 1].spell);
    this.draw();
  }

  // series returns the largest first. Each keeps its colour for as long as it is shown.
  series() {
    const totals = new Map();
    for (const row of this.rows) {
      for (const [name, value] of row) totals.set(name, (totals.get(name) ?? 0) + value);
    }
    const names = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
    const others = names.length > maxSeries ? names.splice(maxSeries - 1) : [];
    for (const name of this.colors.keys()) {
      if (!names.includes(name)) this.colors.delete(name);
    }
    const series = names.map((name) => {
      if (!this.colors.has(name)) this.colors.set(name, palette.find((c) => ![...this.colors.values()].includes(c)));
      return { name, color: this.colors.get(name), values: this.rows.map((row) => row.get(name) ?? 0) };
    });
    if (others.length > 0) {
      series.push({ name: rest, color: restColor, values: this.rows.map((row) => sum(others.map((name) => row.get(name) ?? 0))) });
    }
    return series;
  }

  draw() {
    const { pen, width, height } = context(this.canvas), series = this.series(), count = this.rows.length;
    const ceiling = roundUp(Math.max(0, ...this.rows.map((row) => sum([...row.values()]))));
    const step = (width - axisWidth) / (Math.max(count, minColumns) - 1);
    const left = (i) => width - (count - 1 - i) * step;
    const top = (value) => 6 + (height - 12) * (1 - value / ceiling);

    Object.assign(pen, { font: "10px Inter, system-ui, sans-serif", textBaseline: "middle", textAlign: "right" });
    for (const value of [0, ceiling / 2, ceiling]) {
      pen.fillStyle = "#232d3b";
      pen.fillRect(axisWidth, Math.round(top(value)), width, 1);
      pen.fillStyle = "#8492a6";
      if (series.length > 0) pen.fillText(value ? this.format(value) : "0", axisWidth - 6, top(value));
    }

    let below = this.rows.map(() => 0);
    for (const { color, values } of series) {
      const above = values.map((value, i) => below[i] + value);
      pen.beginPath();
      above.forEach((value, i) => pen.lineTo(left(i), top(value)));
      for (let i = count - 1; i >= 0; i--) pen.lineTo(left(i), top(below[i]));
      pen.fillStyle = `${color}c0`;
      pen.fill();
      below = above;
    }
    for (const i of this.gaps) pen.clearRect(left(i - 1), 0, step, height);

    if (this.pointer === null || count === 0) return this.fillLegend(series, Math.max(count - recent, 0), count);
    const i = Math.min(Math.max(count - 1 - Math.round((width - this.pointer) / step), 0), count - 1);
    pen.fillStyle = "#dbe3ee";
    pen.fillRect(left(i) - 1, 0, 1, height);
    this.fillLegend(series, i, i + 1);
  }

  fillLegend(series, from, to) {
    const mean = ({ values }) => sum(values.slice(from, to)) / (to - from);
    setText(this.figure.querySelector("h2 span"), series.length > 0 ? this.format(sum(series.map(mean))) : "none");
    const largestFirst = [...series].sort((a, b) => mean(b) - mean(a));
    fill(this.figure.querySelector(".legend"), largestFirst, () => make("div", make("i"), make("bdi"), make("span")), (row, s) => {
      row.title = s.name;
      row.children[0].style.background = s.color;
      setText(row.children[1], s.name);
      setText(row.children[2], this.format(mean(s)));
    });
  }
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * [1, 1.5, 2, 3, 4, 6, 8, 10].find((n) => n * unit >= value);
}

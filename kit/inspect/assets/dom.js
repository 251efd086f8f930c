// Helpers for the page. Text from the game only ever reaches textContent or a canvas.

export const byId = (id) => document.getElementById(id);

// make builds an element from "tag.class", with its children.
export function make(spec, ...children) {
  const [tag, className] = spec.split(".");
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// setText leaves equal text alone, so that it can be selected and copied while the page runs.
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

// fill gives parent one child for each item. It reuses those that it has, so that no update comes between a press and its click.
export function fill(parent, items, create, update) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, i) => update(parent.children[i] ?? parent.appendChild(create()), item));
}

// fillFigures takes rows of a name, a value and perhaps a tooltip.
export function fillFigures(list, figures) {
  fill(list, figures, () => make("div", make("dt"), make("dd")), (row, [name, value, tip]) => {
    setText(row.children[0], name);
    setText(row.children[1], value);
    row.title = tip ?? "";
  });
}

// context sizes a canvas to its box, clears it, and scales it to CSS pixels.
export function context(canvas) {
  const ratio = window.devicePixelRatio, width = canvas.clientWidth, height = canvas.clientHeight;
  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = "11px Inter, system-ui, sans-serif";
  return { pen, width, height };
}

const grouping = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
export const whole = (n) => grouping.format(n);

const short = (n) => String(Number(n.toPrecision(3)));

export function duration(ms) {
  return ms > 0 && ms < 0.1 ? `${short(ms * 1000)} µs` : `${short(ms)} ms`;
}

export function speed(bytes) {
  if (bytes >= 1e6) return `${short(bytes / 1e6)} MB/s`;
  return bytes >= 1e3 ? `${short(bytes / 1e3)} kB/s` : `${Math.round(bytes)} B/s`;
}

export const palette = ["#4fd6c4", "#7ab8ff", "#c79bff", "#ffd166", "#ff8fa3", "#9be564", "#ff9f5a", "#6f8cff"];

// The threshold slider. It only looks points up on the curve that /sweep gave.

import { button, html, note, section, svg } from "./dom.js";
import { matrix } from "./matrix.js";
import { metric } from "./numbers.js";

const LINES = ["accuracy", "precision", "recall", "f1"];
const KEY_STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10 };
const CAPTIONS = [
  ["found", "missed"],
  ["false alarms", "cleared"],
];

/** `onUse` is given a threshold that the whole report should be made at. */
export function thresholdSection(sweep, report, onUse) {
  const rule = note("A row is positive when its score is at least the threshold. The dot marks the best F1.");
  if (!sweep.classes) {
    const other = report.classes.find(({ label }) => label !== sweep.pos_label)?.label ?? "any other";
    return section("Choose a threshold", rule, explorer(sweep, [sweep.pos_label, other], report.threshold, onUse));
  }
  const select = html("select", { "aria-label": "Class" }, sweep.classes.map(({ label }) => new Option(label)));
  const holder = html("div");
  const show = () => {
    const chosen = sweep.classes[select.selectedIndex];
    holder.replaceChildren(explorer(chosen, [chosen.label, "any other"]));
  };
  select.addEventListener("change", show);
  show();
  return section("Choose a threshold", rule, html("div", { class: "row" }, select, note("against the rest")), holder);
}

function explorer({ curve, best }, labels, start, onUse) {
  const { thresholds } = curve;
  const [low, high] = [thresholds[0], thresholds.at(-1)];
  // Halved, so that the span of extreme scores cannot overflow.
  const places = thresholds.map((each) => (high > low ? (each / 2 - low / 2) / (high / 2 - low / 2) : 0.5));
  const bestPoint = thresholds.indexOf(best?.threshold);
  const slider = html("input", { type: "range", id: "slider", min: 0, max: 1, step: "any" });
  const cursor = svg("line", { class: "cursor", y1: 0, y2: 1 });
  const [value, counts] = [html("b", { id: "chosen" }), html("div", { id: "counts" })];
  const readings = LINES.map((name) => html("dd", { "data-metric": name }));
  let point;

  function moveTo(wanted) {
    point = Math.max(0, Math.min(wanted, thresholds.length - 1));
    slider.value = places[point];
    slider.setAttribute("aria-valuetext", `${thresholds[point]}, F1 ${metric(curve.metrics.f1[point])}`);
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, places[point]);
    const written = short(thresholds[point], 6);
    value.textContent = Number(written) === thresholds[point] ? written : `≈ ${written}`;
    const [tp, fn, fp, tn] = ["tp", "fn", "fp", "tn"].map((key) => curve[key][point]);
    counts.replaceChildren(matrix(labels, [[tp, fn], [fp, tn]], CAPTIONS));
    LINES.forEach((name, line) => (readings[line].textContent = metric(curve.metrics[name][point])));
  }

  slider.addEventListener("input", () => {
    const distances = places.map((place) => Math.abs(place - slider.valueAsNumber));
    moveTo(distances.indexOf(Math.min(...distances)));
  });
  // Scores crowd together, so a key steps to the next point, however near it is.
  slider.addEventListener("keydown", (event) => {
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    moveTo(point + KEY_STEPS[event.key]);
  });
  // The first score that reaches the report's threshold flags the same rows as it does.
  const reaching = thresholds.findIndex((each) => each >= start);
  moveTo(reaching < 0 ? bestPoint : reaching);

  const actions = html(
    "div",
    { class: "row" },
    html("label", { for: "slider" }, "Threshold ", value),
    best && button("Best F1", () => moveTo(bestPoint)),
    onUse && button("Use in the report", () => onUse(thresholds[point])),
  );
  const ends = html("div", { class: "ends note" }, [low, high].map((end) => html("span", {}, short(end, 3))));
  const legend = LINES.map((name, line) => html("div", {}, html("dt", {}, swatch(name), name), readings[line]));
  return html(
    "div",
    { class: "explorer" },
    html("div", {}, chart(curve, places, bestPoint, cursor), slider, ends, actions),
    html("div", {}, counts, html("dl", { class: "readings" }, legend)),
  );
}

const short = (number, digits) => String(Number(number.toPrecision(digits)));

const swatch = (name) =>
  svg("svg", { width: 24, height: 8, "aria-hidden": true }, svg("path", { class: `line ${name}`, d: "M0 4H24" }));

function chart(curve, places, bestPoint, cursor) {
  const at = (name, point) => `${places[point]},${1 - curve.metrics[name][point]}`;
  const lines = LINES.map((name) =>
    svg("polyline", { class: `line ${name}`, points: places.map((_, point) => at(name, point)).join(" ") }),
  );
  const picture = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": "Metrics against the threshold" },
    svg("path", { class: "rules", d: "M0 0H1M0 .25H1M0 .5H1M0 .75H1M0 1H1" }),
    lines,
    cursor,
    bestPoint >= 0 && svg("path", { class: "best", d: `M${at("f1", bestPoint)}h0.00001` }),
  );
  const scale = html("div", { class: "scale note", "aria-hidden": true }, ["1", "0.5", "0"].map((tick) => html("span", {}, tick)));
  return html("div", { class: "chart" }, scale, picture);
}

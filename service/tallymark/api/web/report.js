// The report: the answer first, then warnings, then the detail.

import { html, note, section, table } from "./dom.js";
import { matrix } from "./matrix.js";
import { amount, metric, span } from "./numbers.js";

const HEADLINE = ["accuracy", "precision", "recall", "f1", "roc_auc", "average_precision"];
const MOST_ROWS = 100;

/** The key of a metric's one number: the positive class's where there is one, else the macro average. */
const keyOf = (name, { metrics }) => [name, `${name}_macro`].find((key) => key in metrics);

const headline = (report) => HEADLINE.filter((name) => keyOf(name, report));

const figure = ({ metrics, intervals }, key) => [metric(metrics[key]), html("small", {}, span(intervals[key]))];

export function summary(report, warnings, catalog) {
  const averaged = !("pos_label" in report);
  const facts = [
    `${amount(report.rows)} ${report.rows === 1 ? "row" : "rows"}`,
    report.task,
    averaged ? "macro averages over the classes" : `positive class ${report.pos_label}`,
    "threshold" in report && `threshold ${report.threshold}`,
    "confidence" in report && `${report.confidence * 100}% intervals`,
  ];
  const tiles = headline(report).map((name) => {
    const key = keyOf(name, report);
    return html(
      "div",
      { title: catalog.find((each) => each.name === name).description },
      html("dt", {}, averaged ? name : key),
      html("dd", { class: "value" }, metric(report.metrics[key])),
      html("dd", { class: "span" }, span(report.intervals[key])),
    );
  });
  const messages = new Map(warnings.map(({ code, message }) => [code, message]));
  const items = [...messages].map(([code, message]) => html("li", {}, `${message} `, html("code", {}, code)));
  return section(
    "Report",
    note(facts.filter(Boolean).join(" · ")),
    html("dl", { class: "tiles" }, tiles),
    items.length > 0 && html("ul", { class: "warnings", "aria-label": "Warnings" }, items),
  );
}

export function confusionSection({ labels, pos_label: positive, threshold, matrix: counts, top_confusions: mistakes }) {
  if (counts) {
    const at = threshold === undefined ? "" : `At the report's threshold, ${threshold}. `;
    const key = note(`${at}Blue is right, orange is wrong. Shade is the share of the actual class.`);
    // Of two classes the positive one goes first, as it does beside the slider.
    const ordered = (items) => (labels.length === 2 && labels[1] === positive ? items.toReversed() : items);
    return section("Confusion matrix", key, matrix(ordered(labels), ordered(counts).map(ordered)));
  }
  // Isolated, so that right-to-left labels do not swap sides of the arrow.
  const pair = (cell) => [html("bdi", {}, cell.y_true), " → ", html("bdi", {}, cell.y_pred)];
  const rows = mistakes.map((cell) => [pair(cell), amount(cell.count)]);
  return section(
    "Commonest mistakes",
    note(`${amount(labels.length)} classes are too many for a matrix. The HTML of /confusion draws the most confused.`),
    rows.length ? table(["actual → predicted", "count"], rows) : html("p", {}, "There are no mistakes."),
  );
}

function listed(title, entries, header, row) {
  const cut = entries.length > MOST_ROWS && note(`The first ${MOST_ROWS} of ${amount(entries.length)}. The JSON has them all.`);
  return section(title, cut, table(header, entries.slice(0, MOST_ROWS).map(row)));
}

export function classesSection({ classes }) {
  const keys = HEADLINE.filter((name) => classes.some(({ metrics }) => name in metrics));
  const row = (each) => [each.label, ...keys.map((key) => figure(each, key)), amount(each.support)];
  return listed("By class", classes, ["class", ...keys, "support"], row);
}

export function slicesSection(report) {
  const keys = headline(report).map((name) => keyOf(name, report));
  const row = (each) => [each.value || "(empty)", ...keys.map((key) => figure(each, key)), amount(each.rows)];
  return listed("By slice", report.slices, [report.slices[0].column, ...keys, "rows"], row);
}

export function metricsSection(report, catalog) {
  const rows = catalog
    .filter(({ name }) => keyOf(name, report))
    .map(({ name, description }) => {
      const key = keyOf(name, report);
      return [[key, html("span", { class: "note meaning" }, description)], figure(report, key)];
    });
  const averaged = !("pos_label" in report) && note("A macro average is the plain mean over the classes.");
  return section("Every metric", averaged, table(["metric", "value"], rows));
}

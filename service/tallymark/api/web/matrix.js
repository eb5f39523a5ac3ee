// A confusion matrix as a shaded table.

import { html } from "./dom.js";
import { amount } from "./numbers.js";

/** `captions` optionally names each cell. */
export function matrix(labels, counts, captions) {
  const heading = (label, scope) => html("th", { scope, title: label }, html("span", {}, label));
  const rows = counts.map((row, actual) => {
    const total = row.reduce((sum, count) => sum + count);
    const cells = row.map((count, predicted) => {
      const caption = captions && html("small", {}, captions[actual][predicted]);
      const cell = html("td", { class: actual === predicted ? "right" : "wrong" }, html("b", {}, amount(count)), caption);
      // Shading within each row keeps the mistakes of a rare class visible.
      if (count) cell.style.setProperty("--shade", `${7 + 48 * Math.sqrt(count / total)}%`);
      else cell.classList.add("empty");
      return cell;
    });
    const axis = html("th", { scope: "rowgroup", rowspan: labels.length, class: "axis" }, html("span", {}, "Actual"));
    return html("tr", {}, actual === 0 && axis, heading(labels[actual], "row"), cells);
  });
  const head = html(
    "thead",
    {},
    html("tr", {}, html("td", { colspan: 2, rowspan: 2 }), html("th", { colspan: labels.length, class: "axis" }, "Predicted")),
    html("tr", {}, labels.map((label) => heading(label, "col"))),
  );
  const turned = labels.length > 4 && labels.some((label) => label.length > 4);
  const look = `matrix ${labels.length <= 4 ? "roomy" : ""} ${turned ? "turned" : ""}`;
  return html("div", { class: "scroll" }, html("table", { class: look }, head, html("tbody", {}, rows)));
}

// A confusion matrix as a shaded table.

import { html } from "./dom.js";
import { amount } from "./numbers.js";
import { scrolling } from "./table.js";

const LONGEST_HEADING = 12;

/** `captions` optionally names each cell. */
export function matrix(labels, counts, captions) {
  // A label is never cut. Long ones are written once, beside their rows, and the columns go by number.
  const numbered = labels.some((label) => label.length > LONGEST_HEADING);
  const number = (place) => numbered && html("i", {}, `#${place + 1}`);
  const rows = counts.map((row, actual) => {
    const total = row.reduce((sum, count) => sum + count);
    const cells = row.map((count, predicted) => {
      const caption = captions && html("small", {}, captions[actual][predicted]);
      const cell = html(
        "td",
        { class: actual === predicted ? "right" : "wrong" },
        html("b", {}, amount(count)),
        caption,
      );
      // Shading within each row keeps the mistakes of a rare class visible.
      if (count) cell.style.setProperty("--shade", `${7 + 48 * Math.sqrt(count / total)}%`);
      else cell.classList.add("empty");
      return cell;
    });
    const axis = html("th", { scope: "rowgroup", rowspan: labels.length, class: "axis" }, html("span", {}, "Actual"));
    const heading = html("th", { scope: "row" }, html("span", {}, html("bdi", {}, labels[actual]), number(actual)));
    return html("tr", {}, actual === 0 && axis, heading, cells);
  });
  const heading = (label, place) =>
    html("th", { scope: "col", title: label }, html("span", {}, number(place) || label));
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      html("td", { colspan: 2, rowspan: 2 }),
      html("th", { colspan: labels.length, class: "axis" }, "Predicted"),
    ),
    html("tr", {}, labels.map(heading)),
  );
  const turned = !numbered && labels.length > 4 && labels.some((label) => label.length > 4);
  const look = `matrix ${labels.length <= 4 ? "roomy" : ""} ${turned ? "turned" : ""}`;
  return scrolling(html("table", { class: look }, head, html("tbody", {}, rows)));
}

// Tables that can be sorted. A long one is cut only after sorting, so either end of it can be reached.

import { button, fill, html, note } from "./dom.js";
import { amount } from "./numbers.js";

const MOST_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

/** Undefined values come last in either direction. */
function ordered(entries, { key }, direction) {
  const compare = (one, other) => (typeof one === "string" ? collator.compare(one, other) : one - other);
  const known = entries.filter((entry) => key(entry) !== null);
  const unknown = entries.filter((entry) => key(entry) === null);
  return [...known.sort((one, other) => direction * compare(key(one), key(other))), ...unknown];
}

/**
 * Each column has a `name` and gives the `cell` of an entry. One with a `key` can be sorted by it. The first column
 * names the rows. `first` is the column to sort by at the start.
 */
export function table(columns, entries, first) {
  let [sorted, direction] = [first, 1];
  const body = html("tbody");
  const look = (column) => (column.isText || column === columns[0] ? "text" : "number");
  const heads = columns.map((column) => {
    const name = column.key ? button(column.name, () => sortBy(column)) : column.name;
    return html("th", { scope: "col", class: look(column) }, name);
  });

  function cell(column, entry) {
    const content = look(column) === "text" ? html("div", { dir: "auto" }, column.cell(entry)) : column.cell(entry);
    return column === columns[0] ? html("th", { scope: "row" }, content) : html("td", { class: look(column) }, content);
  }

  function draw() {
    const shown = (sorted ? ordered(entries, sorted, direction) : entries).slice(0, MOST_ROWS);
    fill(
      body,
      shown.map((entry) =>
        html(
          "tr",
          {},
          columns.map((column) => cell(column, entry)),
        ),
      ),
    );
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[columns.indexOf(sorted)]?.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  }

  function sortBy(column) {
    [sorted, direction] = [column, column === sorted ? -direction : 1];
    draw();
  }

  draw();
  return [
    scrolling(html("table", {}, html("thead", {}, html("tr", {}, heads)), body)),
    entries.length > MOST_ROWS &&
      note(`The first ${MOST_ROWS} of ${amount(entries.length)} in this order. The JSON has them all.`),
  ];
}

/** Says so when the content is wider than the screen, since a phone shows no scroll bar. */
export function scrolling(content) {
  const hint = html("p", { class: "note wider", hidden: "" }, "Scroll sideways for more →");
  const holder = html("div", { class: "scroll" }, content);
  const observer = new ResizeObserver(() =>
    requestAnimationFrame(() => (hint.hidden = holder.scrollWidth <= holder.clientWidth + 1)),
  );
  observer.observe(holder);
  return html("div", {}, hint, holder);
}

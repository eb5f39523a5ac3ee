// A first look at each file, as the service reads it.

import { html } from "./dom.js";
import { ask } from "./service.js";
import { files } from "./state.js";
import { table } from "./table.js";

const MOST_COLUMNS = 50;
const previews = new WeakMap();

/** Looks again only at those files that were last read with other `options`. */
export async function loadPreviews(parts, options, signal) {
  const key = JSON.stringify(options);
  const stale = parts.flatMap((part) => files[part]).filter((file) => previews.get(file)?.key !== key);
  for (const file of stale) previews.delete(file);
  for (const file of stale) {
    previews.set(file, {
      key,
      ...(await ask({ route: "page/columns", options, parts: [["predictions", file]] }, signal)),
    });
  }
}

/** Its `columns`, and those `found` for each role when none is named. */
export const previewOf = (file) => previews.get(file) ?? { columns: [], found: {} };

export function firstRows(file, open) {
  const columns = previewOf(file).columns.slice(0, MOST_COLUMNS);
  if (!columns.length) return null;
  const rows = Array.from({ length: Math.max(...columns.map(({ cells }) => cells.length)) }, (_, row) => row);
  const cut = previewOf(file).columns.length > MOST_COLUMNS ? ` (the first ${MOST_COLUMNS} columns)` : "";
  return html(
    "details",
    open ? { open: "" } : {},
    html("summary", {}, "The first rows of ", html("bdi", {}, file.name), `, as read${cut}`),
    table(
      columns.map(({ name, cells }) => ({ name, cell: (row) => cells[row], isText: true })),
      rows,
    ),
  );
}

// The form: which columns of the file mean what, and the other options.

import { byId, html } from "./dom.js";

const SEVERAL = "several";
const PLAIN = ["pos_label", "threshold", "missing", "confidence"];
const fields = [...document.querySelectorAll("[data-column]")];
let columns = [];

// The service matches names without regard to letter case, spaces, hyphens and underscores.
const folded = (name) => name.toLowerCase().replace(/[\s_-]/g, "");

/** The columns that the service would use for a role if it were told nothing. */
function usual(role) {
  if (role === "slices") return [];
  const names = columns.map(({ name }) => name);
  const found = names.find((name) => name === role) ?? names.find((name) => folded(name) === folded(role));
  return found ? [found] : names.filter((name) => name.startsWith(`${role}[`) && name.endsWith("]"));
}

function offer(field, chosen) {
  const role = field.dataset.column;
  const select = html(
    "select",
    { id: role, "aria-describedby": `${role}-error` },
    new Option(field.dataset.none ?? "None", ""),
    columns.map(({ name }, place) => new Option(name, place, false, name === chosen[0])),
    "several" in field.dataset && new Option("One column per class…", SEVERAL, false, chosen.length > 1),
  );
  const boxes = columns.map(({ name }, place) => {
    const box = html("input", { type: "checkbox", value: place });
    box.checked = chosen.length > 1 && chosen.includes(name);
    return html("label", {}, box, name);
  });
  field.replaceChildren(
    field.firstElementChild,
    select,
    html("div", { class: "boxes", role: "group", "aria-label": `Columns for ${role}` }, boxes),
    html("div", { id: `${role}-error`, class: "error", role: "alert" }),
  );
}

function chosenColumns(role) {
  const { value, parentElement } = byId(role);
  if (value === SEVERAL) return [...parentElement.querySelectorAll("input:checked")].map((box) => columns[box.value]);
  return value ? [columns[value]] : [];
}

export const chosenNames = (role) => chosenColumns(role).map(({ name }) => name);

export const roles = fields.map((field) => field.dataset.column);

/** Start afresh with the columns of a new file. */
export function offerColumns(found, options) {
  columns = found.filter(({ name }) => name.trim());
  byId("choices").reset();
  for (const field of fields) offer(field, options[field.dataset.column] ?? usual(field.dataset.column));
  byId("pos_label").value = options.pos_label ?? "";
  byId("choices").hidden = false;
}

/** Show only the controls that the choices so far give a meaning to. */
export function tidy() {
  for (const field of fields) field.querySelector(".boxes").hidden = field.querySelector("select").value !== SEVERAL;
  byId("threshold-field").hidden = chosenNames("y_pred").length > 0 || chosenNames("y_score").length === 0;
  const truth = chosenColumns("y_true");
  const classes = truth.length === 1 ? truth[0].values : truth.map(({ name }) => name);
  byId("classes").replaceChildren(...classes.map((label) => new Option("", label)));
  byId("pos_label").placeholder = classes.length ? `such as ${classes[0]}` : "";
}

/** What must still be chosen before there is anything to ask, if anything must. */
export function lacking() {
  if (!chosenNames("y_true").length) return "Choose the column of true labels.";
  if (!chosenNames("y_pred").length && !chosenNames("y_score").length) return "Choose predicted labels, scores or both.";
  return "";
}

export function chosenOptions() {
  const options = {};
  for (const role of roles) {
    const names = chosenNames(role);
    // An empty name turns off a column that would otherwise be used.
    if (JSON.stringify(names) !== JSON.stringify(usual(role))) options[role] = names.length ? names : "";
  }
  for (const name of PLAIN) {
    const { value, parentElement } = byId(name);
    if (value.trim() && !parentElement.hidden) options[name] = value.trim();
  }
  return options;
}

export function predictAt(threshold) {
  byId("y_pred").value = "";
  byId("threshold").value = threshold;
}

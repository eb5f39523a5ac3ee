// Errors and warnings in the form's own words, with the controls that settle them.

import { namesOf } from "./columns.js";
import { button, byId, fill, html } from "./dom.js";
import { reveal } from "./form.js";
import { askable, suggestionsFor, valueOf } from "./options.js";
import { choose } from "./state.js";
import { titleOf } from "./titles.js";

const MOST_SHORTCUTS = 6;
// Users' text, which messages put in quotes, or else a word that may be an option's name, with any value.
const WORDS = /(?<!\w)'(?:[^'\\]|\\.)*'|(?<!\w)"(?:[^"\\]|\\.)*"|\b([a-z]+(?:_[a-z]+)*)(?:=([\w*-]*\w|\S))?/g;

const split = (option) => option.match(/^(\w+)(?:=(.*))?$/s)?.slice(1) ?? [option];

function setting(name, value) {
  if (askable().get(name).type === "boolean") return `${titleOf(name)}: ${value === "true" ? "on" : "off"}`;
  return `${titleOf(name)}: ${value}`;
}

/** The message, with each option called what the form calls it. */
function reworded(message) {
  const pieces = [];
  let done = 0;
  for (const { 0: text, 1: name, 2: value, index } of message.matchAll(WORDS)) {
    // Words such as "labels" and "missing" are plain English too.
    const isOption = value || name?.includes("_") || /\b(set|option) $/i.test(message.slice(0, index));
    if (!isOption || !askable().has(name)) continue;
    const isExample = !value || /^[A-Z]+$/.test(value);
    pieces.push(message.slice(done, index), html("b", {}, isExample ? titleOf(name) : setting(name, value)));
    done = index + text.length;
  }
  return [...pieces, message.slice(done)];
}

function setter(name, value) {
  const { isList, group } = askable().get(name);
  const items = group === "columns" ? [value] : isList && [valueOf(name), value].flat();
  return button(setting(name, value || "none"), () => choose({ [name]: items ? items.filter(Boolean) : value }));
}

/** An option comes with the value that settles the matter, or else its control is a click away. */
function remedy([name, value]) {
  if (value !== undefined) return setter(name, value);
  const likely = valueOf(name) ? [] : suggestionsFor(askable().get(name));
  const shortcuts = likely.length <= MOST_SHORTCUTS ? likely.map((each) => setter(name, each)) : [];
  return [shortcuts, button(`Go to ${titleOf(name)}`, () => byId(name).focus())];
}

function remedies(options) {
  const shown = reveal(options.map((each) => split(each)[0]));
  const usable = options.map(split).filter(([name]) => shown.includes(name));
  return usable.length > 0 && html("div", { class: "row remedies" }, usable.map(remedy));
}

/** The roles that hold the column at fault. Any text is a label, so the last and strictest is the one that refused. */
function rolesAtFault({ errors }) {
  const column = errors[0]?.column;
  const roles = [...askable().values()].filter(({ name, group }) => group === "columns" && name !== "slices");
  return roles
    .map(({ name }) => name)
    .filter((role) => role === column || namesOf(role).includes(column))
    .slice(-1);
}

export function describeProblem(problem) {
  // The first place is already in the message.
  const places = problem.errors
    .slice(1, 4)
    .map(({ message, line }) => html("li", {}, line && `Line ${line}: `, reworded(message)));
  return [html("p", {}, reworded(problem.message)), places.length > 0 && html("ul", {}, places)];
}

/** The message goes where the result would be, so the form never moves under the pointer. */
export function showProblem(problem, retry) {
  const atFault = rolesAtFault(problem);
  const options = problem.options.length ? problem.options : atFault;
  fill(byId("problem"), describeProblem(problem), remedies(options), problem.passing && button("Try again", retry));
  const [cause] = reveal([...atFault, ...options.map((each) => split(each)[0])]);
  byId(cause)?.setAttribute("aria-invalid", "true");
  byId(cause)?.setAttribute("aria-errormessage", "problem");
}

export function clearProblem() {
  fill(byId("problem"));
  for (const control of document.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

export function warningList(warnings) {
  const distinct = [...new Map(warnings.map((warning) => [warning.code, warning])).values()];
  const item = ({ code, message, options = [] }) =>
    html("li", {}, reworded(message), " ", html("code", {}, code), remedies(options));
  return distinct.length > 0 && html("ul", { class: "warnings", "aria-label": "Warnings" }, distinct.map(item));
}

// Which columns of the files can fill each role, and which do.

import { previewOf } from "./previews.js";
import { MODEL_LISTS } from "./reference.js";
import { files, state } from "./state.js";

// A model's role, and the candidate's role that holds the same.
const OUTPUTS = { y_pred: "y_pred", y_score: "y_score", baseline_pred: "y_pred", baseline_score: "y_score" };
const DATE = /^\d{4}-\d\d-\d\d/;
const NUMBER = /^[-+]?\d*[.,]?\d+(e[-+]?\d+)?$/i;
const MANY_VALUES = 20;

export const MODEL_ROLES = Object.keys(OUTPUTS);

/** The models of a ranking are either files or columns. */
export const ranksFiles = () => state.question === "leaderboard" && files.model.length > 0;

const hasOwnFile = (role) => role.startsWith("baseline_") && files.baseline.length > 0;

function filesFor(role) {
  if (hasOwnFile(role)) return files.baseline;
  if (role in OUTPUTS && ranksFiles()) return [...files.predictions, ...files.model];
  if (role in OUTPUTS || MODEL_LISTS.includes(role)) return files.predictions;
  return role === "y_true" && files.truth.length ? files.truth : [...files.predictions, ...files.truth];
}

export function columnsFor(role) {
  const columns = filesFor(role).flatMap((file) => previewOf(file).columns);
  return [...new Map(columns.map((column) => [column.name, column])).values()];
}

export const namesFor = (role) => columnsFor(role).map(({ name }) => name);

/** Patterns such as `prob_*`, each with the columns that it stands for. */
export function familiesFor(role) {
  const patternOf = (name) => name.match(/^.*?[_.](?=.)/s)?.[0].concat("*");
  const families = [...Map.groupBy(namesFor(role), patternOf)];
  return new Map(families.filter(([pattern, names]) => pattern && pattern !== "y_*" && names.length > 1));
}

/** What the rows can be broken down by: any column, and the buckets of one that holds dates or many numbers. */
export function sliceNames() {
  return columnsFor("slices").flatMap(({ name, values }) => {
    const hold = (pattern) => values.length > 0 && values.every((value) => pattern.test(value));
    const buckets = hold(DATE)
      ? ["day", "week", "month"]
      : hold(NUMBER) && values.length >= MANY_VALUES
        ? ["quartile"]
        : [];
    return [name, ...buckets.map((bucket) => `${name}:${bucket}`)];
  });
}

/** The columns that the service would use for a role if it were told nothing. */
function usual(role) {
  const found = filesFor(role).map((file) => previewOf(file).found);
  if (!hasOwnFile(role)) return found.find((each) => role in each)?.[role] ?? [];
  // A baseline's own file is first searched for the columns that the candidate has.
  const twin = namesOf(OUTPUTS[role]);
  return twin.length && twin.every((name) => namesFor(role).includes(name)) ? twin : (found[0][role] ?? []);
}

/** What the user picked: columns, or one pattern. A name that the files no longer have is left out. */
export function picked(role) {
  const names = state.options[role];
  if (!names) return inStep(role, usual(role));
  const known = new Set(role === "slices" ? sliceNames() : [...namesFor(role), ...familiesFor(role).keys()]);
  return names.filter((name) => known.has(name));
}

/** The columns themselves. Those of a model are in the order of the true columns that they go with. */
export function namesOf(role) {
  const family = familiesFor(role).get(picked(role)[0]);
  return family ? inStep(role, family) : picked(role);
}

/** The classes, as far as the first rows show them. */
export function knownClasses() {
  const [pattern, names] = [picked("y_true")[0], namesOf("y_true")];
  if (names.length === 1) return columnsFor("y_true").find(({ name }) => name === names[0]).values;
  if (names.length && pattern !== names[0]) return names.map((name) => name.slice(pattern.length - 1));
  return state.options.y_true ? names : names.map((name) => name.match(/\[(.+)\]$/s)?.[1] ?? name);
}

/** Whether each column of this role goes with one column of the truth. */
export function isPaired(role) {
  const count = namesOf("y_true").length;
  const byOption = OUTPUTS[role] === "y_score" && state.options.score_labels?.length > 0;
  return role in OUTPUTS && count > 1 && namesOf(role).length === count && !byOption;
}

/** The names, without the start and the end that all of them share. */
function stems(names) {
  const letters = names.map((name) => [...name.toLowerCase()]);
  const shared = (at) => letters.every((each) => each.length > 1 && each.at(at) === letters[0].at(at));
  while (shared(0)) letters.forEach((each) => each.shift());
  while (shared(-1)) letters.forEach((each) => each.pop());
  return letters.map((each) => each.join(""));
}

/** A first pairing with the true columns: by name where every name has its match, and else as given. */
export function inStep(role, names) {
  if (!(role in OUTPUTS) || names.length < 2 || names.length !== namesOf("y_true").length) return names;
  const byStem = new Map(stems(names).map((stem, place) => [stem, names[place]]));
  const matches = stems(namesOf("y_true")).map((stem) => byStem.get(stem));
  return new Set(matches.filter(Boolean)).size === names.length ? matches : names;
}

/** The option's value in a request, or undefined if the service would choose the same unasked. */
export function columnOption(role) {
  // Spelt out, so that the pairing on the screen is the one that is used.
  if (isPaired(role)) return namesOf(role);
  const names = picked(role);
  // An empty name turns off a column that would otherwise be used.
  const value = names.length ? names : "";
  return !hasOwnFile(role) && JSON.stringify(names) === JSON.stringify(usual(role)) ? undefined : value;
}

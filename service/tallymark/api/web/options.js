// The options of a request, from what the user has chosen.

import { columnOption, knownClasses, MODEL_ROLES, namesOf, ranksFiles } from "./columns.js";
import { MODEL_LISTS, routes } from "./reference.js";
import { state } from "./state.js";
import { titleOf } from "./titles.js";

// Where the page starts from something other than the service's default.
const PRESETS = { report: { confidence: "0.95" }, gate: { strict: "true" } };
const SUGGESTIONS = {
  encoding: ["windows-1252", "windows-1250", "windows-1251", "utf-16", "shift_jis", "gb18030"],
  separator: [",", ";", "|", "tab", "space"],
  confidence: ["0.9", "0.95", "0.99"],
  escape_char: ["\\"],
};

/** The options of the question that is being asked, by name. */
export function askable() {
  const options = new Map(routes[state.question]);
  if (state.question === "leaderboard") for (const name of ranksFiles() ? MODEL_LISTS : MODEL_ROLES) options.delete(name);
  return options;
}

export const valueOf = (name) => state.options[name] ?? PRESETS[state.question]?.[name] ?? "";

export function suggestionsFor({ name, values }) {
  return name === "pos_label" ? knownClasses() : (SUGGESTIONS[name] ?? values?.map(String) ?? []);
}

/** Takes a decimal comma, unless it could be marking thousands. The service then refuses it. */
export const decimal = (text) =>
  /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text) ? text : text.replace(/^([-+]?\d*),(\d+)$/, "$1.$2");

function plainOption({ name, type, isList, fallback }) {
  // A tab or a space can be a separator.
  const tidy = (text) => (type === "number" ? decimal(text.trim()) : name.endsWith("separator") ? text : text.trim());
  const texts = [valueOf(name)].flat().map(tidy).filter(Boolean);
  if (isList) return texts.length ? texts : undefined;
  return texts[0] === fallback ? undefined : texts[0];
}

export function chosenOptions(wanted = () => true) {
  const options = [...askable().values()].filter(wanted);
  const entries = options.map((each) => [
    each.name,
    each.group === "columns" ? columnOption(each.name) : plainOption(each),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Those that decide which columns a file has. */
export const readingOptions = () => chosenOptions(({ name, group }) => group === "reading" || name === "task");

const count = (...roles) => roles.flatMap(namesOf).length;

/** What must still be chosen before there is anything to ask, if anything must. */
export function lacking() {
  const { question, ticking } = state;
  const truths = count("y_true");
  const roles = ["y_true", ...MODEL_ROLES].filter((role) => askable().has(role));
  const begun = roles.find((role) => ticking.includes(role) && count(role) < 2);
  if (begun) return `Tick a column for each class under ${titleOf(begun)}.`;
  if (!truths) return "Choose the column of true labels.";
  const uneven = truths > 1 && roles.find((role) => count(role) > 1 && count(role) !== truths);
  if (uneven)
    return `${titleOf(uneven)} has ${count(uneven)} columns, and True labels has ${truths}. Tick as many for each.`;
  if (question === "leaderboard" && !ranksFiles()) {
    return count(...MODEL_LISTS) < 2
      ? "Choose the columns of two or more models, or add other models' files."
      : "";
  }
  if (!count("y_pred", "y_score")) return "Choose predicted labels, scores or both.";
  if (question === "compare" && !count("baseline_pred", "baseline_score"))
    return "Choose the baseline's labels or scores, or add its file.";
  return question === "gate" && !chosenOptions().checks ? "Add a check that the model must meet." : "";
}

// The control that gives a role its column, or its several columns.

import {
  familiesFor,
  inStep,
  isPaired,
  knownClasses,
  MODEL_ROLES,
  namesFor,
  namesOf,
  picked,
  sliceNames,
} from "./columns.js";
import { html, note, offer, redrawn } from "./dom.js";
import { MODEL_LISTS } from "./reference.js";
import { choose, state } from "./state.js";
import { titleOf } from "./titles.js";

// No column has a blank name.
const SEVERAL = " ";
const MOST_FULL_MENUS = 30;

export function columnControl({ name: role, isList }) {
  const listsModels = MODEL_LISTS.includes(role);
  const offered = () => (role === "slices" ? sliceNames() : namesFor(role));
  const select = html("select", { id: role });
  const boxes = html("div", { class: "boxes", role: "group", "aria-label": `Columns for ${titleOf(role)}` });
  const pairs = html("div", { class: "pairs", role: "group", "aria-label": `Pairing for ${titleOf(role)}` });

  select.addEventListener("change", () => {
    const several = select.value === SEVERAL;
    state.ticking = [...state.ticking.filter((each) => each !== role), ...(several ? [role] : [])];
    const current = namesOf(role);
    pick(role, several ? (current.length > 1 || role === "slices" ? current : []) : [select.value].filter(Boolean));
  });
  boxes.addEventListener("change", () =>
    pick(
      role,
      [...boxes.querySelectorAll(":checked")].map((box) => box.value),
    ),
  );

  function refresh() {
    const [names, chosen] = [offered(), picked(role)];
    const families = isList && role !== "slices" ? [...familiesFor(role)] : [];
    const several = chosen.length > 1 || state.ticking.includes(role);
    const choices = [
      ["", role === "y_true" ? "Choose a column" : "None"],
      ...(listsModels ? [] : names.map((name) => [name, name])),
      ...families.map(([pattern, members]) => [pattern, `${pattern} (${members.length} columns)`]),
      ...(isList ? [[SEVERAL, role === "slices" || listsModels ? "Several columns…" : "One column per class…"]] : []),
    ];
    offer(select, choices, several || (listsModels && names.includes(chosen[0])) ? SEVERAL : (chosen[0] ?? ""));
    const listed = select.value === SEVERAL ? names : [];
    redrawn(boxes, listed, () =>
      listed.map((name) => html("label", {}, html("input", { type: "checkbox", value: name }), name)),
    );
    for (const box of boxes.querySelectorAll("input")) box.checked = chosen.includes(box.value);
    showPairs(pairs, role);
  }

  return { elements: [select, boxes, pairs], refresh };
}

function pick(role, names) {
  state.options[role] = inStep(role, names);
  // The models' columns were paired with other true columns.
  const others = role === "y_true" ? MODEL_ROLES.filter((each) => state.options[each]) : [];
  choose(Object.fromEntries(others.map((each) => [each, inStep(each, state.options[each])])));
}

function showPairs(holder, role) {
  const [truths, names] = isPaired(role) ? [namesOf("y_true"), namesOf(role)] : [[], []];
  const choices = names.toSorted().map((name) => [name, name]);
  const pair = (truth, place) => {
    const select = html("select");
    select.addEventListener("focus", () => showPairs(holder, role));
    select.addEventListener("change", () => {
      const now = namesOf(role);
      choose({ [role]: now.with(now.indexOf(select.value), now[place]).with(place, select.value) });
    });
    return html("label", {}, html("bdi", {}, truth), select);
  };
  redrawn(holder, truths, () => truths.length > 0 && [note("Each true column goes with:"), ...truths.map(pair)]);
  // The service pairs columns that bear the classes' own names by those names, whatever their order.
  const fixed = names.length > 0 && knownClasses().every((name) => names.includes(name));
  holder.querySelectorAll("select").forEach((select, place) => {
    // With a thousand classes, filling every menu at once would take a million options.
    const isFull = names.length <= MOST_FULL_MENUS || select === document.activeElement;
    offer(select, isFull ? choices : [[names[place], names[place]]], names[place]);
    select.disabled = fixed;
  });
}

// Each error goes beside the control that can put it right.

import { chosenNames, roles } from "./choices.js";
import { byId, html } from "./dom.js";

const BY_CODE = {
  unauthorized: "token",
  pos_label_required: "pos_label",
  unknown_label: "pos_label",
  threshold_required: "threshold",
  score_labels_required: "y_score",
  scores_as_labels: "y_pred",
};

/** The id of the control at fault. */
export function causeOf({ code, message, errors }) {
  if (code === "unauthorized" || byId("choices").hidden) return BY_CODE[code] ?? "file";
  if (code === "limit_exceeded" && message.includes("leave out confidence")) return "confidence";
  const column = errors[0]?.column;
  // One column can have two roles. Any text is a label, so the later, stricter role is the one that refused it.
  const byColumn = roles.findLast((role) => role !== "slices" && (role === column || chosenNames(role).includes(column)));
  const byOption = code.endsWith("_option") && ["threshold", "pos_label", ...roles].find((name) => message.includes(name));
  const sliced = code === "limit_exceeded" && message.includes("slices") && "slices";
  const cause = BY_CODE[code] ?? (byColumn || byOption || sliced || "file");
  return byId(cause).closest("[hidden]") ? "file" : cause;
}

export function showProblem(problem, cause) {
  // The first place is already in the message.
  const places = problem.errors
    .slice(1, 4)
    .map(({ message, line }) => html("li", {}, line ? `Line ${line}: ${message}` : message));
  const box = byId(`${cause}-error`);
  box.replaceChildren(html("p", {}, problem.message), places.length ? html("ul", {}, places) : "");
  box.closest("details")?.setAttribute("open", "");
  byId(cause).setAttribute("aria-invalid", "true");
  box.scrollIntoView({ block: "nearest" });
}

export function clearProblems() {
  for (const box of document.querySelectorAll(".error")) box.replaceChildren();
  for (const control of document.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

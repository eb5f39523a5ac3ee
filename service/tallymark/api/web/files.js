// Getting files in: chosen, dropped, or one of the examples.

import { button, byId, fill, html, redrawn } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { forgetRevealed } from "./form.js";
import { usedParts } from "./questions.js";
import { get } from "./service.js";
import { changed, files, startAfresh, state } from "./state.js";

const OTHER_FILES = {
  truth: { adding: "Add a file of true labels", holding: "Truth" },
  baseline: { adding: "Add the baseline's file", holding: "Baseline" },
  model: { adding: "Add other models' files", holding: "Model", several: true },
};

const exampleAddress = () => `page/examples/${state.example}`;

function begin() {
  startAfresh();
  forgetRevealed();
}

/** The same name is taken for the same file, perhaps corrected, and keeps its choices. */
function useFile(file) {
  if (state.example || file.name !== state.fileNames[0]) begin();
  files.predictions = [file];
  changed({ arriving: true });
}

function useExample({ file, options }) {
  begin();
  Object.assign(state, { example: file, options: structuredClone(options) });
  changed({ arriving: true });
}

function addFiles(part, added) {
  const kept = OTHER_FILES[part].several
    ? files[part].filter(({ name }) => added.every((each) => each.name !== name))
    : [];
  files[part] = [...kept, ...(OTHER_FILES[part].several ? added : added.slice(0, 1))];
  changed();
}

function removeFile(part, name) {
  files[part] = files[part].filter((file) => file.name !== name);
  changed();
}

export async function fetchExample(signal) {
  if (!state.example || files.predictions.length) return;
  const text = await get(exampleAddress(), "csv", signal);
  signal.throwIfAborted();
  files.predictions = [new File([text], state.example)];
}

function onFiles(input, use) {
  input.addEventListener("change", () => {
    if (input.files.length) use([...input.files]);
    // So that choosing the same file again, once it is corrected, is a change too.
    input.value = "";
  });
}

function otherFiles(part) {
  const { adding, several } = OTHER_FILES[part];
  const input = html("input", { type: "file", id: `${part}-file`, ...(several && { multiple: "" }) });
  onFiles(input, (added) => addFiles(part, added));
  return html("div", { "data-part": part }, html("ul"), html("label", { class: "adder" }, input, `+ ${adding}`));
}

export function refreshFiles() {
  const example = EXAMPLES.find(({ file }) => file === state.example);
  byId("file-name").textContent = files.predictions[0]?.name ?? example?.file ?? "Drop a file, or choose one";
  redrawn(
    byId("credit"),
    state.example,
    () => example && [`${example.credit} `, html("a", { href: exampleAddress(), download: "" }, "Download it")],
  );
  for (const holder of byId("other-files").children) {
    const { part } = holder.dataset;
    const names = files[part].map(({ name }) => name);
    const item = (name) => {
      const remove = button("×", () => removeFile(part, name), { "aria-label": `Remove ${name}` });
      return html("li", {}, html("span", {}, html("b", {}, `${OTHER_FILES[part].holding} `), name), remove);
    };
    holder.hidden = !usedParts().includes(part);
    holder.lastElementChild.hidden = names.length > 0 && !OTHER_FILES[part].several;
    redrawn(holder.firstElementChild, names, () => names.map(item));
  }
}

byId("examples").append(...EXAMPLES.map((example) => button(example.name, () => useExample(example))));
fill(byId("other-files"), Object.keys(OTHER_FILES).map(otherFiles));
onFiles(byId("file"), ([file]) => useFile(file));

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const holder = event.target.closest?.("[data-part]");
    for (const each of document.querySelectorAll(".over")) each.classList.remove("over");
    if (name === "dragover") (holder ?? byId("drop")).classList.add("over");
    if (name !== "drop" || !event.dataTransfer.files.length) return;
    if (holder) addFiles(holder.dataset.part, [...event.dataTransfer.files]);
    else useFile(event.dataTransfer.files[0]);
  });
}

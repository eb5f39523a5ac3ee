// Building elements. Strings always become text nodes, so users' text is never read as markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (text) => html("p", { class: "note" }, text);

export const section = (title, ...children) => html("section", { "aria-label": title }, html("h2", {}, title), ...children);

export function button(text, onClick) {
  const element = html("button", { type: "button" }, text);
  element.addEventListener("click", onClick);
  return element;
}

/** The first cell of each row names it. */
export function table(header, rows) {
  const names = header.map((name, column) => html("th", { scope: "col", class: column ? "number" : "" }, name));
  const lines = rows.map(([name, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, html("div", {}, name)), cells.map((cell) => html("td", {}, cell))),
  );
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, names)), html("tbody", {}, lines)));
}

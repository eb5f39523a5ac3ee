// The same request as a curl command, and its answer as a file.

import { byId, html } from "./dom.js";
import { clearProblems, showProblem } from "./problems.js";
import { address, hasToken, post, Problem } from "./service.js";

let offered;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function curl() {
  const { file, requests } = offered;
  const route = byId("route").value;
  // curl gives commas and semicolons a meaning of its own, unless the name is in double quotes.
  const name = /^[\w.-]+$/.test(file.name) ? file.name : `"${file.name.replace(/["\\]/g, "\\$&")}"`;
  const lines = [
    `curl ${quoted(address(route, requests[route]).href)}`,
    hasToken() && '-H "Authorization: Bearer $TALLYMARK_TOKEN"',
    `-F ${quoted(`predictions=@${name}`)}`,
  ];
  byId("curl").textContent = lines.filter(Boolean).join(" \\\n  ");
}

function save(content, name) {
  const link = html("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  // The download reads the address some time after the click.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function download(format) {
  const route = byId("route").value;
  clearProblems();
  try {
    const reply = await post(route, offered.file, { ...offered.requests[route], format });
    save(await reply.blob(), `${route}.${format}`);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showProblem(error, "route");
  }
}

/** `requests` has the options that each route was asked with. */
export function offerTakeaway(file, requests) {
  offered = { file, requests };
  const kept = byId("route").value;
  byId("route").replaceChildren(...Object.keys(requests).map((route) => new Option(`/${route}`, route, false, route === kept)));
  curl();
}

byId("route").addEventListener("change", curl);
for (const each of document.querySelectorAll("[data-format]")) {
  each.addEventListener("click", () => download(each.dataset.format));
}

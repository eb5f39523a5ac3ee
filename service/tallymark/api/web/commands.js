// A request written out for use elsewhere: as a curl command, or as a config file and the command that reads it.

import { routes } from "./reference.js";
import { address, hasToken } from "./service.js";

export const CONFIG = "tallymark.toml";

const quoted = (text) => (/^[\w./=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export function curl({ route, options, parts }) {
  // curl gives commas and semicolons a meaning of its own, unless the name is in double quotes.
  const path = ({ name }) => (/^\w[\w.-]*$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`);
  const isGate = route === "gate";
  const lines = [
    // A gate that does not pass must fail the command.
    `curl ${isGate ? "--fail-with-body " : ""}${quoted(address(route, isGate ? { ...options, fail_http: true } : options).href)}`,
    hasToken() && '-H "Authorization: Bearer $TALLYMARK_TOKEN"',
    ...parts.map(([part, file]) => `-F ${quoted(`${part}=@${path(file)}`)}`),
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

export function command({ route, parts }) {
  const path = ({ name }) => quoted(name.startsWith("-") ? `./${name}` : name);
  const inputs = parts.map(([part, file]) => (part === "predictions" ? path(file) : `--${part} ${path(file)}`));
  return ["tallymark", route, ...inputs, "--config", CONFIG].join(" ");
}

function tomlValue(text, { type }) {
  if (type === "boolean") return text;
  if ((type === "number" || type === "integer") && Number.isFinite(Number(text))) return String(Number(text));
  // TOML's strings are JSON's, but for one more character that must be escaped.
  return JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}

export function config({ route, options }) {
  const lines = Object.entries(options).map(([name, value]) => {
    const option = routes[route].get(name);
    const items = [value].flat().map((text) => tomlValue(text, option));
    if (!option.isList || value === "") return `${name} = ${items[0]}`;
    return name === "checks"
      ? `checks = [\n${items.map((item) => `  ${item},\n`).join("")}]`
      : `${name} = [${items.join(", ")}]`;
  });
  return [`[${route}]`, ...lines, ""].join("\n");
}

// What the service says of itself: the options of each route, and the metrics.

import { get } from "./service.js";

// These choose how an answer is delivered, which the page does itself.
const DELIVERY = ["format", "plot", "fail_http"];

/** For each route, its options by name. */
export const routes = {};
export const metrics = [];

export async function loadReference(signal) {
  if (metrics.length) return;
  const texts = await Promise.all(
    ["openapi.json", "catalog", "page/roles.json"].map((path) => get(path, "json", signal)),
  );
  const [{ paths, components }, catalog, rolesOf] = texts.map((text) => JSON.parse(text));
  for (const [route, roles] of Object.entries(rolesOf)) {
    const options = paths[`/${route}`].post.parameters.map((each) => describe(each, components.schemas));
    const isUsed = ({ name, group }) => (group === "columns" ? roles.includes(name) : !DELIVERY.includes(name));
    routes[route] = new Map(options.filter(isUsed).map((option) => [option.name, option]));
  }
  metrics.splice(0, Infinity, ...catalog.metrics);
}

function describe({ name, description, schema, "x-group": group }, schemas) {
  const item = schema.items ?? schema;
  const { type, enum: values } = item.$ref ? schemas[item.$ref.split("/").at(-1)] : item;
  const [, about, fallback] = description.match(/^(?:For a table\. )?(.*?)(?: Default: "?(.*?)"?\.)?$/s);
  group ??= description.startsWith("For a table") ? "columns" : "";
  return {
    name,
    about,
    group,
    type,
    values,
    isList: schema.type === "array",
    fallback: String(schema.default ?? fallback ?? ""),
  };
}

/** Those of `options` that a route takes. */
export const takenBy = (route, options) =>
  Object.fromEntries(Object.entries(options).filter(([name]) => routes[route].has(name)));

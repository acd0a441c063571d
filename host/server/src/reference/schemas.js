// SPDX-License-Identifier: BSD-3-Clause
// Reads the OpenAPI document, and describes its schemas.

/**
 * @typedef {{$ref?: string, description?: string}} Part
 * @typedef {Part & {
 *   type?: string | string[], format?: string, pattern?: string, enum?: unknown[],
 *   minimum?: number, maximum?: number, default?: unknown, examples?: unknown[],
 *   items?: Schema, properties?: Record<string, Schema>, required?: string[],
 *   additionalProperties?: Schema | boolean, oneOf?: Schema[], anyOf?: Schema[],
 * }} Schema
 * @typedef {Part & {name: string, in: string, required?: boolean, schema: Schema}} Parameter
 * @typedef {Part & {
 *   content?: Record<string, {schema?: Schema}>, headers?: Record<string, Part>,
 * }} Message
 * @typedef {Part & {
 *   operationId: string, tags: string[], summary: string, "x-role"?: string,
 *   parameters?: Parameter[], requestBody?: Message, responses: Record<string, Message>,
 * }} Operation
 * @typedef {Operation & {method: string, path: string}} Route
 * @typedef {{
 *   info: {title: string, version: string, description: string},
 *   tags: {name: string, description: string}[],
 *   paths: Record<string, Record<string, Operation>>,
 *   components: Record<string, Record<string, Part>>,
 * }} Api
 */

/** @type {Api} */
let api;

/**
 * @template {Part} Kind
 * @param {Kind} part
 * @returns {Kind}
 */
function resolve(part) {
  if (!part.$ref) return part;
  const [kind, name] = part.$ref.split("/").slice(-2);
  return resolve(/** @type {Kind} */ (api.components[kind][name]));
}

/**
 * @param {Schema} schema
 * @returns {Content[]}
 */
function typeOf(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return [element("a", { href: `#schema-${name}` }, name)];
  }
  const choices = (schema.oneOf ?? schema.anyOf)?.map(typeOf);
  const alternatives = choices ?? schema.enum?.map((value) => [code(String(value))]);
  if (alternatives) return alternatives.flatMap((each) => [" | ", ...each]).slice(1);
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  const values = schema.additionalProperties;
  if (typeof values === "object") return ["map of ", ...typeOf(values)];

  const facts = /** @type {const} */ (["format", "pattern", "minimum", "maximum", "default"]);
  const stated = facts.filter((fact) => schema[fact] !== undefined);
  return [
    [schema.type ?? "anything"].flat().join(" or "),
    ...stated.flatMap((fact) => [`, ${fact} `, code(String(schema[fact]))]),
  ];
}

/**
 * @param {Schema} schema
 * @returns {Content[]}
 */
function describe(schema) {
  const { properties = {}, required = [] } = schema.items ?? schema;
  const names = new Set([...required, ...Object.keys(properties)]);
  const rows = [...names].map((name) =>
    row(name, required.includes(name) ? "required" : "", ...describe(properties[name] ?? {})),
  );
  return [
    schema.properties ? undefined : element("small", {}, ...typeOf(schema)),
    prose(schema.description),
    rows.length ? element("table", {}, ...rows) : undefined,
  ];
}

/**
 * A value with the required fields, and those that have examples.
 * @param {Schema} reference
 * @returns {unknown}
 */
function exampleOf(reference) {
  const schema = resolve(reference);
  const given = reference.examples ?? schema.examples ?? schema.enum;
  if (given) return given[0];
  if (schema.items) return [exampleOf(schema.items)];
  const types = [schema.type].flat();
  if (types.includes("null")) return null;
  if (types.includes("integer")) return schema.minimum ?? 0;
  if (!types.includes("object")) return types.includes("boolean") ? false : "";
  const fields = Object.entries(schema.properties ?? {});
  const shown = fields.filter(([name, field]) => field.examples || schema.required?.includes(name));
  return Object.fromEntries(shown.map(([name, field]) => [name, exampleOf(field)]));
}

// SPDX-License-Identifier: BSD-3-Clause
// Builds elements. Text from the document or from a reply only ever becomes text nodes.

/** @typedef {Node | string | undefined} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Content[]} contents
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...contents) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...contents.filter((content) => content !== undefined));
  return made;
}

/** @param {string} text */
function code(text) {
  return element("code", {}, text);
}

/**
 * A paragraph in which backticks mark code.
 * @param {string | undefined} text
 */
function prose(text) {
  const parts = text?.split("`").map((part, index) => (index % 2 ? code(part) : part));
  return parts && element("p", {}, ...parts);
}

/**
 * @param {string} name
 * @param {string} note
 * @param {Content[]} meaning
 */
function row(name, note, ...meaning) {
  const heading = element("td", {}, code(name), element("small", {}, note));
  return element("tr", {}, heading, element("td", {}, ...meaning));
}

/**
 * @param {string} title
 * @param {HTMLTableRowElement[]} rows
 */
function titledTable(title, rows) {
  return rows.length ? [element("h4", {}, title), element("table", {}, ...rows)] : [];
}

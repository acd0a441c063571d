// SPDX-License-Identifier: BSD-3-Clause
// Sends a request from the page. The key stays in its field, and is never stored.

const keyField = element("input", { type: "password", autocomplete: "off" });
const namespaceField = element("input", { value: "acme" });

/**
 * @param {Route} route
 * @param {[Parameter, string][]} values
 * @param {{type: string, text: string} | undefined} body
 */
async function send(route, values, body) {
  let path = route.path.replace("{namespace}", encodeURIComponent(namespaceField.value.trim()));
  const query = new URLSearchParams();
  const headers = new Headers({ "X-API-Key": keyField.value.trim() });
  for (const [{ name, in: place }, value] of values.filter(([, value]) => value)) {
    if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    else (place === "query" ? query : headers).set(name, value);
  }
  if (body) headers.set("Content-Type", body.type);

  // Relative, so that it works behind a proxy that adds a prefix.
  const url = `.${path}${query.size ? "?" : ""}${query}`;
  const reply = await fetch(url, { method: route.method, headers, body: body?.text });
  const text = await reply.text();
  const isJson = /[/+]json$/.test(reply.headers.get("Content-Type") ?? "");
  const shown = isJson ? JSON.stringify(JSON.parse(text), null, 2) : text;
  return `${reply.status} ${reply.statusText}\n\n${shown}`;
}

/** @param {Route} route */
function trialForm(route) {
  const parameters = (route.parameters ?? []).map(resolve);
  const asked = parameters.filter(({ name }) => name !== "namespace");
  const fields = asked.map(({ required }) => element("input", { required }));
  const [type, media] = Object.entries(resolve(route.requestBody ?? {}).content ?? {})[0] ?? [];
  const example = type === "application/json" ? exampleOf(media.schema ?? {}) : undefined;
  const body = element("textarea", { rows: 6, value: JSON.stringify(example, null, 2) ?? "" });
  const output = element("pre", { role: "status" });

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    /** @type {[Parameter, string][]} */
    const values = asked.map((parameter, index) => [parameter, fields[index].value]);
    const reply = send(route, values, type ? { type, text: body.value } : undefined);
    output.textContent = await reply.catch(String);
  }

  const form = element(
    "form",
    { onsubmit },
    ...asked.map(({ name }, index) => element("label", {}, name, fields[index])),
    type ? element("label", {}, "Body", body) : undefined,
    element("button", {}, "Send"),
    output,
  );
  return element("details", {}, element("summary", {}, "Send it to this server"), form);
}

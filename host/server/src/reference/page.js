// SPDX-License-Identifier: BSD-3-Clause
// Lays out the page: the routes by tag, then the schemas.

/** @param {Route} route */
function methodOf({ method }) {
  return element("span", { className: `method ${method}` }, method.toUpperCase());
}

/** @param {Message} message */
function contentsOf({ content = {} }) {
  return Object.entries(content).map(([type, { schema = {} }]) => ({ type, schema }));
}

/** @param {[string, Message]} response */
function responseRow([status, reference]) {
  const response = resolve(reference);
  const bodies = contentsOf(response).map(({ type, schema }) =>
    element("small", {}, ...typeOf(schema), ` as ${type}`),
  );
  const headers = Object.entries(response.headers ?? {}).map(([name, header]) =>
    prose(`\`${name}\`: ${resolve(header).description ?? ""}`),
  );
  return row(status, "", ...bodies, prose(response.description), ...headers);
}

/** @param {Route} route */
function routeSection(route) {
  const parameters = (route.parameters ?? []).map(resolve).map((parameter) => {
    const note = parameter.in + (parameter.required ? ", required" : "");
    return row(parameter.name, note, ...describe(parameter.schema), prose(parameter.description));
  });
  const request = resolve(route.requestBody ?? {});
  const bodies = contentsOf(request).map(({ type, schema }) =>
    row(type, "", ...describe(resolve(schema)), prose(request.description)),
  );
  const role = route["x-role"];
  return element(
    "section",
    { id: route.operationId },
    element("h3", {}, route.summary),
    element("div", {}, methodOf(route), code(route.path)),
    element("small", {}, ...(role ? ["Needs the role ", code(role)] : ["Needs no key"])),
    prose(route.description),
    ...titledTable("Parameters", parameters),
    ...titledTable("Body", bodies),
    ...titledTable("Replies", Object.entries(route.responses).map(responseRow)),
    trialForm(route),
  );
}

function draw() {
  const nav = element(
    "nav",
    {},
    element("label", {}, "API key", keyField),
    element("label", {}, "Namespace", namespaceField),
  );
  const main = element(
    "main",
    {},
    element("h1", {}, `${api.info.title} ${api.info.version}`),
    prose(api.info.description),
    element("a", { href: "openapi.json" }, "openapi.json"),
  );

  const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );
  for (const { name, description } of api.tags) {
    nav.append(element("h2", {}, name));
    main.append(element("h2", {}, name), prose(description) ?? "");
    for (const route of routes.filter(({ tags }) => tags[0] === name)) {
      const path = code(route.path.replace(/^\/v1\/\{namespace\}(\/gate)?/, ""));
      nav.append(element("a", { href: `#${route.operationId}` }, methodOf(route), path));
      main.append(routeSection(route));
    }
  }

  nav.append(element("h2", {}, "schemas"));
  main.append(element("h2", {}, "schemas"));
  for (const [name, schema] of Object.entries(api.components.schemas)) {
    const id = `schema-${name}`;
    nav.append(element("a", { href: `#${id}` }, name));
    main.append(element("section", { id }, element("h3", {}, name), ...describe(schema)));
  }
  document.body.append(nav, main);
  // The browser looked for the anchor before it existed.
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

fetch("openapi.json")
  .then(async (reply) => {
    api = await reply.json();
    draw();
  })
  .catch((error) => document.body.append(`The reference cannot be shown: ${error}`));

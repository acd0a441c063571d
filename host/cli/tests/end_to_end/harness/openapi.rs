// SPDX-License-Identifier: BSD-3-Clause
//! Checks replies against the OpenAPI document.
//!
//! It is stricter than JSON Schema: a member that the document does not list is an error, and so
//! is a keyword that this check would not apply.

use serde_json::Value;

use super::Reply;

pub(crate) struct OpenApi(pub(super) Value);

impl OpenApi {
    /// Each operation, with its method in capitals and its path.
    pub(crate) fn operations(&self) -> impl Iterator<Item = (String, &str, &Value)> {
        self.0["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
            let operations = item.as_object().unwrap().iter();
            operations.map(|(method, operation)| (method.to_uppercase(), path.as_str(), operation))
        })
    }

    /// A path with its parameters filled in: with `text`, or else with their examples.
    pub(crate) fn target(
        &self,
        path: &str,
        operation: &Value,
        namespace: &str,
        text: Option<&str>,
    ) -> String {
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        parameters.map(|each| self.resolve(each)).fold(
            path.replace("{namespace}", namespace),
            |path, parameter| {
                let example = &parameter["example"];
                let example = example.as_str().map_or_else(|| example.to_string(), Into::into);
                let slot = format!("{{{}}}", parameter["name"].as_str().unwrap());
                path.replace(&slot, text.unwrap_or(&example))
            },
        )
    }

    pub(super) fn check(&self, method: &str, target: &str, reply: &Reply) {
        let instance = target.split('?').next().unwrap();
        let path = instance.trim_end_matches('/');
        let fitting = self.operations().filter(|each| each.0 == method && fits(path, each.1));
        let closest = fitting.min_by_key(|(_, template, _)| template.matches('{').count());
        let responses = closest.map_or(&Value::Null, |(.., operation)| &operation["responses"]);
        let response = match responses.get(reply.status.to_string()) {
            Some(response) => response,
            None if responses.is_null() => &self.0["components"]["responses"]["Problem"],
            None => &responses["default"],
        };
        let schema = &self.resolve(response)["content"][&reply.headers["content-type"]]["schema"];
        assert!(schema.is_object(), "{method} {target} has no schema for {reply:?}");
        if schema["format"] != "binary" {
            self.conform(&reply.json, schema);
        }
        if reply.status >= 400 {
            assert_eq!(reply.json["status"], reply.status);
            // The target of a request that was written as bytes is not known here.
            assert!(target.is_empty() || reply.json["instance"] == instance, "{}", reply.text);
        }
    }

    fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |pointer| self.0.pointer(&pointer[1..]).unwrap())
    }

    fn conform(&self, value: &Value, schema: &Value) {
        let schema = self.resolve(schema);
        for (keyword, rule) in schema.as_object().unwrap() {
            let text = || value.as_str().unwrap();
            let listed = || rule.as_array().unwrap().iter();
            let holds = match (keyword.as_str(), rule.as_str()) {
                ("type", Some("object")) => value.is_object(),
                ("type", Some("array")) => value.is_array(),
                ("type", Some("string")) => value.is_string(),
                ("type", None) if *rule == serde_json::json!(["string", "null"]) => {
                    value.is_string() || value.is_null()
                }
                ("type", Some("boolean")) => value.is_boolean(),
                ("type", Some("integer")) | ("format", Some("int64")) => value.is_i64(),
                ("format", Some("date-time")) => text().parse::<jiff::Timestamp>().is_ok(),
                ("format", Some("uri-reference")) => text() == "about:blank",
                ("pattern", Some("^-?[0-9]+$")) => text().parse::<i128>().is_ok(),
                ("enum", _) => listed().any(|allowed| allowed == value),
                ("required", _) => listed().all(|name| value.get(name.as_str().unwrap()).is_some()),
                ("properties" | "additionalProperties" | "items", _) => {
                    self.conform_inside(value, keyword, rule);
                    true
                }
                ("description" | "examples", _) => true,
                _ => panic!("{keyword}: {rule} is not checked"),
            };
            assert!(holds, "{value} breaks {keyword}: {rule}");
        }
    }

    fn conform_inside(&self, value: &Value, keyword: &str, rule: &Value) {
        if keyword == "items" {
            return value.as_array().unwrap().iter().for_each(|item| self.conform(item, rule));
        }
        for (name, member) in value.as_object().unwrap() {
            let schema = if keyword == "properties" { rule.get(name) } else { Some(rule) };
            self.conform(member, schema.unwrap_or_else(|| panic!("'{name}' is not documented")));
        }
    }
}

fn fits(path: &str, template: &str) -> bool {
    let mut segments = path.split('/').zip(template.split('/'));
    path.matches('/').count() == template.matches('/').count()
        && segments.all(|(given, wanted)| given == wanted || wanted.starts_with('{'))
}

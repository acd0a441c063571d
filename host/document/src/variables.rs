// SPDX-License-Identifier: BSD-3-Clause
//! `${NAME}` in a document's values.

/// Gives the value of a variable, if it is set.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum VariableError {
    #[error("the environment variable {0} is not set; set it, or write the value here")]
    Unset(String),
    #[error(
        "a variable is written ${{NAME}}, with letters, digits and '_'; for the text '${{', write '$${{'"
    )]
    Malformed,
}

/// Replaces each `${NAME}` once: a variable's value is text, never more YAML or more variables.
pub(crate) fn expand(text: &str, variables: Variables) -> Result<String, Vec<VariableError>> {
    let mut expanded = String::new();
    let mut errors = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded.push_str(before);
        if before.ends_with('$') {
            expanded.push('{');
            rest = after;
            continue;
        }
        let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(name)) else {
            errors.push(VariableError::Malformed);
            break;
        };
        match variables(name) {
            Some(value) => expanded.push_str(&value),
            None => errors.push(VariableError::Unset(name.to_owned())),
        }
        rest = after;
    }
    if errors.is_empty() { Ok(expanded + rest) } else { Err(errors) }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

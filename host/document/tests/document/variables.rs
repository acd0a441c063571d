// SPDX-License-Identifier: BSD-3-Clause
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use velocity_document::{Source, Value};

use crate::{pairs, pairs_of};

fn expanded<T>(document: &str, reader: impl FnOnce(Value) -> Option<T>) -> Result<T, String> {
    let variables = |name: &str| match name {
        "HOST" => Some("db".to_owned()),
        "ODD" => Some("x: [${HOST}".to_owned()),
        _ => None,
    };
    let (value, mistakes) = Source::new("f", document).read_partly(Some(&variables), reader);
    mistakes.or(value).map_err(|mistakes| mistakes.to_string())
}

#[test]
fn a_variable_is_replaced_once_and_stays_text() {
    let document = "a: ${HOST}:1/${HOST}\nb: ${ODD}\nc: $${HOST} costs $5\n# ${UNSET}\n";
    let pairs = expanded(document, |root| pairs_of(&root));
    assert_eq!(pairs.unwrap(), "a=db:1/db b=x: [${HOST} c=${HOST} costs $5");
}

#[test]
fn each_unset_or_malformed_variable_is_a_mistake() {
    let message =
        expanded("a: ${USER}:${PASS}\nb: ${HOST:-x}\n", |root| pairs_of(&root)).unwrap_err();
    let lines: Vec<_> = message.lines().collect();
    assert!(lines[0].starts_with("f:1:4: a: the environment variable USER is not set"));
    assert!(lines[1].starts_with("f:1:4: a: the environment variable PASS is not set"));
    assert!(lines[2].starts_with("f:2:4: b: a variable is written ${NAME}"));
}

#[test]
fn a_message_shows_the_variable_and_not_its_value() {
    let message = expanded("${HOST}", |root| root.flag()).unwrap_err();
    assert_eq!(message, "f:1:1: expected one of true, false, found '${HOST}'");
}

#[test]
fn a_document_without_variables_keeps_their_text() {
    assert_eq!(pairs("a: ${HOME}").unwrap(), "a=${HOME}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn escaped_text_reads_back_around_a_variable(before in "[${}Hé]{0,12}H", after in "[${}Hé]{0,12}") {
        let escape = |text: &str| text.replace("${", "$${");
        let document = format!("'{}${{HOST}}{}'", escape(&before), escape(&after));
        prop_assert_eq!(expanded(&document, |root| root.text()), Ok(format!("{before}db{after}")));
    }
}

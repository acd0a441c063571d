// SPDX-License-Identifier: BSD-3-Clause
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use velocity_document::nearest;

use crate::{pairs, pairs_of, read};

#[test]
fn scalars_stay_as_typed() {
    let document =
        "{a: NO, b: 007, c: 404, d: 1.50, e: 0x1F, f: 1e3, g: 'null', h: !!str ~, 08: on}";
    let expected = "a=NO b=007 c=404 d=1.50 e=0x1F f=1e3 g=null h=~ 08=on";
    assert_eq!(pairs(document).unwrap(), expected);
}

#[test]
fn saved_forms_read_like_the_clean_one() {
    for document in [
        "\u{feff}a: 1\nb: é\n",
        "a: 1\r\nb: é\r\n",
        "a: 1\rb: é\r",
        "\n\n---\na: 1  \n\nb: é\n---\n",
        "# note\na: 1 # note\nb: é",
        "\u{feff}{\r\n\t\"a\":1,\r\n\t\"b\":\"\\u00e9\"\r\n}",
    ] {
        assert_eq!(pairs(document).as_deref(), Ok("a=1 b=é"), "{document:?}");
    }
}

#[test]
fn unreadable_documents_name_the_cause_and_place() {
    for (document, expected) in [
        (&b""[..], "f:1:1: the document is empty"),
        (b"# later\n---\n", "f:1:1: the document is empty"),
        (b"a: 1\nb: caf\xe9\n", "f:2:7: this is not UTF-8 text"),
        (b"\xff\xfea\0:\0", "f:1:1: this is not UTF-8 text"),
        (b"a: 1\n---\nb: 2\n", "f:3:1: a second document"),
        (b"a: [1\n", "not valid YAML or JSON"),
        (b"a: {b: ${B}}\n", "a value with ${NAME} needs quotes"),
        (b"a:\xc2\xa01\nb: 2\n", "line 1 has a no-break space"),
        (b"// Note\n{\n\"a\": 1\n}\n", "a comment begins with '#'"),
        (b"```yaml\na: 1\n```\n", "Markdown's fence"),
        (b"a: !urgent b\n", "f:1:12: YAML tags are not supported"),
        (b"a: &a [*a]\n", "f:1:8: this alias is inside its own anchor"),
        (b"a: 1\na: 2\n", "f:2:1: the key 'a' is also on line 1"),
        (b"[a]: 1\n", "f:1:1: a key must be text"),
        (b"<<: 1\n", "f:1:5: '<<' takes a mapping"),
        (b"a:\nb: 1\n", "a: expected a single value, found nothing"),
    ] {
        let message = pairs(document).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_over_later() {
    let document = "[&x {a: x, b: x}, &y {b: y, c: y}, {<<: [*x, *y], a: own}]";
    let merged = read(document, |root| pairs_of(&root.list()?[2]));
    assert_eq!(merged.unwrap(), "a=own b=x c=y");
}

#[test]
fn every_mistake_is_reported_in_the_order_of_the_file() {
    let document = "size: 11\nitems:\n  - [x]\ncolor: red\n";
    let mistakes = read(document, |root| {
        let fields = root.fields(&["name", "size", "items", "colour"])?;
        let item = fields.required("items")?.list()?[0].text();
        let size = fields.or("size", 1, |size| size.number(1..=10));
        Some((fields.required("name")?.text()?, item?, size?))
    });
    assert_eq!(
        mistakes.unwrap_err(),
        "f:1:1: the field 'name' is missing\n\
         f:1:7: size: expected a whole number from 1 to 10, found '11'\n\
         f:3:5: items[0]: expected a single value, found a list\n\
         f:4:1: unknown field 'color'; the nearest valid name is 'colour'"
    );
}

#[test]
fn a_value_that_ran_into_its_key_is_not_repeated() {
    let message = read("{url:redis://:hunter2@host}", |root| root.fields(&["url"]).map(drop));
    assert_eq!(
        message.unwrap_err(),
        "f:1:2: unknown field 'url:'; the nearest valid name is 'url', \
         and a space must follow its colon"
    );
}

#[test]
fn the_nearest_name_survives_slips_of_case_and_spelling() {
    let valid = ["subject", "windowType", "windows", "where"];
    for (typed, meant) in
        [("window", "windows"), ("WINDOW_TYPE", "windowType"), ("subjcet", "subject")]
    {
        assert_eq!(nearest(typed, valid), Some(meant));
    }
    assert_eq!(nearest("anything", []), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_in_json_reads_back(text: String) {
        let document = serde_json::json!({ "a": text }).to_string();
        prop_assert_eq!(pairs(document), Ok(format!("a={text}")));
    }

    #[test]
    fn noise_is_read_or_refused_with_a_place(noise in "[-a1:&*<!?|>#,'\"\\[\\]{} \t\r\n]{0,40}") {
        if let Err(message) = pairs(noise) {
            let is_placed = |line: &str| line.starts_with("f:") && !line.starts_with("f:0");
            prop_assert!(message.lines().all(is_placed), "{}", message);
        }
    }
}

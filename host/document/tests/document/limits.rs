// SPDX-License-Identifier: BSD-3-Clause
use velocity_document::MAX_DOCUMENT_BYTES;

use crate::{pairs, read};

fn parse(document: String) -> Result<(), String> {
    read(document, |_| Some(()))
}

#[test]
fn an_alias_bomb_is_cut_off() {
    let levels =
        (1..30).map(|level| format!("- &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let message = parse(format!("- &a0 x\n{}", levels.collect::<String>())).unwrap_err();
    assert!(message.starts_with("f:7:") && message.contains("250000 values"), "{message}");
}

#[test]
fn aliases_of_a_long_text_count_in_full() {
    let document = format!("[&a {}, {}]", "x".repeat(10_000), "*a,".repeat(500));
    assert!(parse(document).unwrap_err().contains("4194304 bytes"));
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(parse(nested(32)), Ok(()));
    assert!(parse(nested(33)).unwrap_err().contains("deeper than the limit of 32"));
    assert!(parse(nested(1_000_000)).is_err());
    assert!(parse("- ".repeat(1_000_000)).is_err());
}

#[test]
fn what_an_alias_brings_counts_towards_the_nesting() {
    let chain = |links| {
        let links: String = (0..links).map(|n| format!("- &a{} {{k: *a{n}}}\n", n + 1)).collect();
        format!("- &a0 x\n{links}")
    };
    assert_eq!(parse(chain(31)), Ok(()));
    assert!(parse(chain(32)).unwrap_err().contains("deeper than the limit of 32"));
}

#[test]
fn a_huge_document_is_refused_unread() {
    let message = parse("[".repeat(MAX_DOCUMENT_BYTES + 1)).unwrap_err();
    assert!(message.contains("larger than the limit"), "{message}");
}

#[test]
fn mistakes_past_a_thousand_are_counted() {
    let document: String = (0..1_005).map(|key| format!("k{key}: []\n")).collect();
    let message = pairs(document).unwrap_err();
    assert_eq!(message.lines().count(), 1_001);
    assert!(message.ends_with("\nand 5 more"));
}

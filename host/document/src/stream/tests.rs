// SPDX-License-Identifier: BSD-3-Clause
use serde_json::{Value, json};

use super::*;

const LIMIT: usize = 2_000;

/// Each entry's line and value, or null if it is unreadable, and the break if there is one.
type Outcome = (Vec<(u64, Value)>, Option<String>);

fn split_in(text: &[u8], piece_bytes: usize) -> Outcome {
    let mut splitter = Splitter::new(LIMIT);
    let pushed = text.chunks(piece_bytes).try_for_each(|piece| splitter.push(piece));
    let broken = pushed.and_then(|()| splitter.end()).err().map(|broken| broken.to_string());
    let entries = (1..).zip(splitter.take()).map(|(position, entry)| {
        assert_eq!(entry.position, position);
        let value = entry.json.ok().and_then(|json| serde_json::from_slice(&json).ok());
        (entry.line, value.unwrap_or_default())
    });
    (entries.collect(), broken)
}

/// Also checks that neither the pieces, nor line endings, nor a byte order mark change anything.
#[track_caller]
fn split(text: &str) -> Outcome {
    let outcome = split_in(text.as_bytes(), usize::MAX);
    for ending in ["\n", "\r\n", "\r"] {
        for mark in ["", "\u{feff}"] {
            let variant = format!("{mark}{}", text.replace('\n', ending));
            for piece_bytes in [1, 7, usize::MAX] {
                assert_eq!(split_in(variant.as_bytes(), piece_bytes), outcome, "{variant:?}");
            }
        }
    }
    outcome
}

#[track_caller]
fn values(text: &str) -> Vec<Value> {
    let (entries, broken) = split(text);
    assert_eq!(broken, None, "{text}");
    entries.into_iter().map(|(_, value)| value).collect()
}

#[test]
fn every_format_gives_the_same_entries() {
    let (one, two) = (json!({"a": "007", "b": {"c": "}],\"\\"}}), json!({"a": "NO"}));
    let list = json!([one, two]);
    let pretty = |value: &Value| serde_json::to_string_pretty(value).unwrap();
    for text in [
        format!("{one}\n{two}"),
        format!("\n# A title\n  {one} \n\n\t\n\u{feff}{two}\n\n"),
        list.to_string(),
        format!("// {}\n{list}", "long ".repeat(LIMIT)),
        pretty(&list),
        format!("[{one},\n{two},\n]\n"),
        format!("[{one}]\n[{two}]"),
        format!("{}\n{}\n", pretty(&one), pretty(&two)),
        json!({"events": list}).to_string(),
        pretty(&json!({"events": list})),
        format!("- {one}\n- {two}"),
        "- a: 007\n  b:\n    c: '}],\"\\'\n\n# Next\n-\n  a: NO\n".to_owned(),
        format!("%YAML 1.2\n---\nevents: # All\n    - {one}\n    - a: |-\n        NO\n...\n"),
        format!("a: 007\nb: {}\n--- {two}\n---\n", one["b"]),
    ] {
        assert_eq!(Value::from(values(&text)), list, "{text}");
    }
}

#[test]
fn an_empty_stream_or_list_has_no_entries() {
    for text in ["", "\n \n", "# Nothing", "[]", "{\"events\": [ ]}", "events: []", "---\n"] {
        assert_eq!(values(text), [] as [Value; 0], "{text}");
    }
}

#[test]
fn a_bad_or_large_entry_spoils_only_itself() {
    let (good, large) = (json!({"a": "1"}), json!({"a": "x".repeat(LIMIT)}));
    for bad in ["oops".to_owned(), "{\"a\": 1 2}".to_owned(), large.to_string()] {
        let expected = (vec![(1, Value::Null), (3, good.clone())], None);
        assert_eq!(split(&format!("{bad}\n\n{good}\n")), expected);
        assert_eq!(split(&format!("[{bad},\n\n{good}]")), expected);
    }
    assert_eq!(values(&format!("A title\n[\n{good}]")), [Value::Null, good.clone()]);
    for bad in ["{a: [}", "a: 1\n  a: 2", "*unknown", &large.to_string()] {
        assert_eq!(values(&format!("- {bad}\n- a: 1")), [Value::Null, good.clone()]);
    }
}

#[test]
fn a_broken_array_gives_what_came_before_and_names_the_line() {
    for (rest, cause) in [
        ("", "line 2 on: the list is cut short"),
        ("{\"a\":\n", "line 2 on: the value that begins there"),
        ("{\"a\": \"1},\n{}]", "line 2 on: a string has no closing quote"),
    ] {
        let (entries, broken) = split(&format!("[{{}},\n{rest}"));
        assert_eq!(entries, [(1, json!({}))]);
        assert!(broken.as_ref().unwrap().contains(cause), "{broken:?}");
    }
}

#[test]
fn other_encodings_are_named() {
    let units = || "\u{feff}{}\n".encode_utf16();
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let (entries, broken) = split_in(&Vec::from_iter(units().flat_map(bytes)), 1);
        assert!(entries.is_empty() && broken.unwrap().contains("save the file as UTF-8"));
    }
}

#[test]
fn an_alias_finds_the_latest_anchor_of_an_earlier_item() {
    let text = "- d: &x {ip: a}\n- d: &y {<<: *x, m: b}\n- d: *y\n- d: &x {ip: c}\n- d: *x";
    let found: Vec<_> = values(text).iter().map(|entry| entry["d"].to_string()).collect();
    let merged = json!({"ip": "a", "m": "b"}).to_string();
    assert_eq!(found, [r#"{"ip":"a"}"#, &merged, &merged, r#"{"ip":"c"}"#, r#"{"ip":"c"}"#]);
}

#[test]
fn an_alias_never_finds_an_earlier_namesake() {
    let last = |between: &str| {
        values(&format!("- {{a: &x old, b: &y kept}}\n- {between}\n- {{a: *x, b: *y}}")).pop()
    };
    assert_eq!(last("a: &x new"), Some(json!({"a": "new", "b": "kept"})));
    for unreadable in ["a: &x [".to_owned(), format!("a: &x {}", "n".repeat(LIMIT))] {
        assert_eq!(last(&unreadable), Some(Value::Null));
    }
}

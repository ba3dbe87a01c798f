//! Converting, writing and reading dynamic values.

use std::{collections::BTreeMap, ffi::CString, net::Ipv4Addr};

use serde::{Deserialize, Serialize};
use turnstile_ecs::Value;

use crate::formats::*;

fn nested(depth: usize, wrap: fn(Value) -> Value) -> Value {
    (0..depth).fold(handle(1, 1).into(), |inner, _| wrap(inner))
}

#[test]
fn every_value_comes_back_exactly() {
    let all = Value::List(vec![
        Value::Unit,
        true.into(),
        vec![0, i64::MIN.into(), u64::MAX.into(), i128::MIN].into(),
        vec![1.0, -0.0, 0.1, 1e300, 5e-324, f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into(),
        0.1f32.into(),
        "12v3".into(),
        handle(12, -3).into(),
        Value::Bytes(vec![0, 255]),
        Value::List(vec![]),
        Value::Map(vec![]),
        Value::from_iter([("z", 1), ("a", 2)]),
        Value::from_iter([("$entity", "1v1")]),
        Value::from_iter([(vec![handle(1, 1)], ())]),
        Value::Variant("$some".into(), Box::new(Some(Some(())).into())),
    ]);
    for copy in copies(&all) {
        assert_eq!(format!("{copy:?}"), format!("{all:?}"));
    }
}

#[test]
fn plain_data_is_plain_text() {
    let text = r#"{"name":"orc","at":[1.5,-2],"boss":false,"loot":null}"#;
    let value: Value = serde_json::from_str(text).unwrap();
    assert_eq!(to_json(&value), text);
    let as_struct = r#"(name: "orc", at: (1.5, -2), boss: false, loot: None)"#;
    assert_eq!(ron::from_str::<Value>(as_struct).unwrap(), value);
}

#[test]
fn conversion_loses_nothing() {
    let options = vec![None, Some(None), Some(Some(None)), Some(Some(Some(())))];
    let results: [Result<(), char>; 2] = [Ok(()), Err('é')];
    let keyed = BTreeMap::from([((1u8, false), CString::new("bytes").unwrap())]);
    let all = (options, results, keyed, u128::MAX, i128::MIN, 0.1f32, Ipv4Addr::LOCALHOST);
    for copy in copies(&Value::of(&all).unwrap()) {
        assert_eq!(copy.to().as_ref(), Ok(&all));
    }
}

#[test]
fn what_a_script_would_write_is_accepted() {
    let value: Value = from_json(r#"[3, {"7": true}, {"Err": 1}]"#).unwrap();
    assert_eq!(value.to(), Ok((3.0f32, BTreeMap::from([(7u8, true)]), Err::<u8, u8>(1))));
    assert_eq!(Value::from("12v3").to(), Ok(handle(12, 3)));
    assert!(value.to::<(f32, Value)>().is_err());
}

#[test]
fn nesting_stops_at_the_limit() {
    let wraps: [fn(Value) -> Value; 4] = [
        |inner| vec![inner].into(),
        |inner| Value::from_iter([(inner, ())]),
        |inner| Value::Variant("In".into(), inner.into()),
        |inner| Value::Some(inner.into()),
    ];
    for wrap in wraps {
        let deepest = nested(Value::MAX_DEPTH, wrap);
        assert_eq!(through_postcard(&deepest), deepest);
        assert_eq!(through_message_pack(&deepest), deepest);
        let text = serde_json::to_value(&deepest).unwrap();
        assert_eq!(serde_json::from_value::<Value>(text).unwrap(), deepest);
        let beyond = wrap(deepest);
        assert!(Value::of(&beyond).is_err() && beyond.to::<Value>().is_err());
        assert!(serde_json::to_string(&beyond).unwrap_err().to_string().contains("128 deep"));
    }
}

#[test]
fn endless_input_and_endless_types_are_refused() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Chain(Option<Box<Chain>>);

    let list_of_one = &postcard::to_allocvec(&Value::from(vec![()])).unwrap()[..2];
    assert!(postcard::from_bytes::<Value>(&list_of_one.repeat(100_000)).is_err());
    let huge_list = [list_of_one[0], 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    assert!(postcard::from_bytes::<Value>(&huge_list).is_err());
    assert!(Value::from(1).to::<Chain>().is_err());
    assert!(Value::of(&(0..1000).fold(Chain(None), |it, _| Chain(Some(it.into())))).is_err());
}

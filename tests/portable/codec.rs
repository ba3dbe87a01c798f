//! Single values as bytes.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    prelude::*,
    save::codec::{decode, decode_within, encode, encode_fields, same},
};

fn bytes_of(value: &impl Portable) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(value, &mut bytes).unwrap();
    bytes
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Bag {
    #[serde(default, skip_serializing_if = "is_zero")]
    gold: u8,
    items: Vec<u8>,
}

#[test]
fn a_plain_value_is_postcard() {
    let value = (1.5_f32, -300_i32, Some("orc".to_owned()), Bag { gold: 3, items: vec![1] });
    assert_eq!(bytes_of(&value), postcard::to_allocvec(&value).unwrap());
}

#[test]
fn values_of_either_form_follow_each_other() {
    for byte in 0..=u8::MAX {
        let (bag, mut bytes) = (Bag { gold: byte, items: vec![1, 7] }, Vec::new());
        encode(&(), &mut bytes).unwrap();
        encode(&bag, &mut bytes).unwrap();
        encode(&byte, &mut bytes).unwrap();
        let rest = &mut &bytes[..];
        assert_eq!((decode(rest), decode(rest), decode(rest)), (Ok(()), Ok(bag), Ok(byte)));
        assert!(rest.is_empty());
    }
}

#[test]
fn what_would_not_be_read_back_is_refused_and_leaves_no_bytes() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Ambiguous {
        Small(u8),
        Large(u32),
    }
    #[derive(Serialize, Deserialize)]
    struct List(Option<Box<List>>);

    let mut bytes = vec![9];
    let error = encode(&Ambiguous::Large(5), &mut bytes).unwrap_err();
    assert!(error.to_string().contains("another value"), "{error}");
    let long = (0..200).fold(List(None), |rest, _| List(Some(rest.into())));
    assert!(encode(&long, &mut bytes).unwrap_err().to_string().contains("deep"));
    assert_eq!(bytes, [9]);
}

#[test]
fn memory_is_bounded_by_length_or_by_an_allowance() {
    let endless = postcard::to_allocvec(&u32::MAX).unwrap();
    assert!(decode::<Vec<()>>(&mut &endless[..]).is_err());
    let units = vec![(); 100_000];
    assert_eq!(decode(&mut &bytes_of(&units)[..]), Ok(units));

    let (bytes, mut allowance) = (bytes_of(&vec![0_u8; 10]), 200);
    assert!(decode_within::<Vec<u8>>(&mut &bytes[..], &mut allowance).is_ok());
    assert!(decode_within::<Vec<u8>>(&mut &bytes[..], &mut allowance).is_err());
}

#[test]
fn only_the_order_of_a_list_counts() {
    let table =
        || (HashMap::<u8, u8>::from_iter((0..50).zip(1..)), HashSet::<u8>::from_iter(0..50));
    assert!(same(&table(), &table()) && same(&f32::NAN, &-f32::NAN));
    assert!(!same(&vec![1, 2], &vec![2, 1]));
    assert!(!same(&BTreeMap::from([(1, 2), (3, 4)]), &BTreeMap::from([(1, 4), (3, 2)])));
}

#[test]
fn any_field_can_be_taken_from_another_value() {
    #[derive(Clone, Debug, PartialEq, Portable)]
    struct Ship {
        id: u8,
        at: [i32; 2],
        unit: (),
        name: (char, String),
        target: Option<(Entity, f64)>,
        cargo: BTreeMap<u16, Result<(u8, u8), i128>>,
    }
    let split = |ship: &Ship| {
        let (mut bytes, mut ends) = (Vec::new(), vec![0]);
        encode_fields(ship, &mut bytes, &mut ends).unwrap();
        Vec::from_iter(ends.windows(2).map(|it| bytes[it[0]..it[1]].to_vec()))
    };
    let (name, cargo) = (('a', String::new()), BTreeMap::new());
    let old = Ship { id: 1, at: [0, 0], unit: (), name, target: None, cargo };
    let new = Ship {
        id: 0xf5,
        at: [-65, 1 << 20],
        unit: (),
        name: ('é', "x".repeat(200)),
        target: Some((World::new().spawn(()), 0.5)),
        cargo: [(300, Ok((1, 2))), (2, Err(i128::MIN))].into(),
    };
    let (mut fields, mut seen) = (split(&old), vec![old]);
    assert_eq!(fields.len(), 7);
    for (nth, field) in split(&new).into_iter().enumerate() {
        fields[nth] = field;
        let mixed: Ship = decode(&mut &fields.concat()[..]).unwrap();
        assert!(!seen.contains(&mixed));
        seen.push(mixed);
    }
    assert_eq!(seen.last(), Some(&new));
}

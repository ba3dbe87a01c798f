//! Single values as bytes.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{
    prelude::*,
    save::codec::{decode, decode_within, encode, same},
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

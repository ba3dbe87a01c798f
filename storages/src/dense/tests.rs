//! The homes and the rows agree after every operation, and heal.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::Masked;
use crate::filler::Filler;

type Rows = Masked<Box<Index>, DenseVecStorage<Box<Index>>>;

const WORD: Index = WORD_BITS as Index;

fn check(rows: &Rows, members: &BTreeSet<Index>) {
    let dense = rows.storage();
    dense.homes.check(&dense.owners);
    assert!(dense.as_slice().iter().map(|row| **row).eq(dense.owners.iter().copied()));
    assert!(members.iter().all(|&index| rows.get(index).is_some_and(|row| **row == index)));
    assert_eq!(dense.owners.len(), members.len());
}

/// The share of the full words whose rows are neighbours.
fn share_of_spans(rows: &Rows) -> f64 {
    let full = rows.storage().homes.words.iter().filter(|home| home.members == !0);
    full.clone().filter_map(|home| home.first_row_of(!0)).count() as f64 / full.count() as f64
}

fn interleaved(kinds: Index, words_each: Index) -> Rows {
    let mut rows = Rows::default();
    for nth in 0..words_each * WORD {
        for index in (0..kinds).map(|kind| kind * words_each * WORD + nth) {
            rows.insert(index, Box::new(index));
        }
    }
    rows
}

#[test]
fn homes_and_rows_agree_after_every_operation() {
    let mut appended = 0;
    for seed in 0..12 {
        let (mut rng, mut rows) = (Rng::with_seed(seed), Rows::default());
        let (mut members, mut next) = (BTreeSet::new(), [0, 2 * WORD, 4 * WORD]);
        for _ in 0..1200 {
            let index = match rng.u8(..100) {
                0 if seed % 2 == 0 => {
                    rows.sort();
                    assert!(rows.storage().owners.is_sorted());
                    continue;
                }
                1..4 if seed % 3 == 0 => {
                    rows.tidy();
                    continue;
                }
                4..7 => {
                    let (word, bits) =
                        (rng.usize(..9), rng.usize(1..) | rng.choice([0, !0]).unwrap());
                    let indices = || ones(bits).map(|bit| (word * WORD_BITS + bit) as Index);
                    let mut values = indices().map(Box::new);
                    // SAFETY: the filler is dropped at once, and was given the bits.
                    let is_done = unsafe {
                        let mut filler = Filler::new(&mut rows);
                        filler.begin_word(word, bits);
                        filler.append(bits, || values.next().unwrap())
                    };
                    appended += usize::from(is_done);
                    indices().for_each(|it| {
                        _ = if is_done { members.insert(it) } else { members.remove(&it) }
                    });
                    check(&rows, &members);
                    continue;
                }
                choice if u64::from(choice) < seed * 5 => rng.u32(..7 * WORD),
                _ => {
                    let kind = &mut next[rng.usize(..3)];
                    std::mem::replace(kind, (*kind + 1) % (7 * WORD))
                }
            };
            if members.insert(index) {
                assert_eq!(rows.insert(index, Box::new(index)), None);
            } else {
                members.remove(&index);
                assert_eq!(rows.remove(index), Some(Box::new(index)));
            }
            check(&rows, &members);
        }
    }
    assert!(appended > 0);
}

#[test]
fn interleaved_words_come_together_as_they_fill() {
    assert!(share_of_spans(&interleaved(8, 20)) > 0.98);
}

#[test]
fn members_that_return_get_their_seats_back() {
    let (mut rows, mut rng) = (interleaved(1, 200), Rng::with_seed(1));
    for _ in 0..30 {
        let gone = rng.choose_multiple(0..200 * WORD, 200);
        gone.iter().for_each(|&index| drop(rows.remove(index)));
        gone.iter().for_each(|&index| drop(rows.insert(index, Box::new(index))));
    }
    assert!(share_of_spans(&rows) > 0.95);
}

#[test]
fn lasting_disorder_is_sorted_away_and_a_little_is_left_alone() {
    let mut rows = interleaved(1, 200);
    rows.remove(5);
    (0..1000).for_each(|_| rows.tidy());
    assert!(!rows.storage().owners.is_sorted());
    (0..200 * WORD).step_by(5).for_each(|index| drop(rows.remove(index)));
    rows.tidy();
    assert!(rows.storage().owners.is_sorted() && !rows.is_untidy());
}

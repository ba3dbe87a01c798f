//! Damaged saves either load into a world that can be saved again, or change nothing.

use fastrand::Rng;
use turnstile_ecs::{saveload::MarkedBuilder, specs::Builder, world::WorldExt};

use crate::game::*;

fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    const WORDS: [&[u8]; 7] =
        [b"null", b"None", b"18446744073709551614", b"-1", b"1e38", b"[[[[", &[0xff; 8]];
    let start = rng.usize(..=bytes.len());
    let span = start..rng.usize(start..=bytes.len().min(start + 60));
    let digits: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()).collect();
    let (replaced, with) = match (rng.u8(..8), rng.choice(digits)) {
        (0, _) => (span, Vec::new()),
        (1, _) => (start..start, bytes[span].to_vec()),
        (2, _) => (span, WORDS[rng.usize(..WORDS.len())].to_vec()),
        // These keep the syntax, so that the checks behind the parser are reached.
        (3, Some(at)) => (at..at + 1, WORDS[rng.usize(2..5)].to_vec()),
        (4 | 5, Some(at)) => (at..at + 1, rng.u8(..4).to_string().into_bytes()),
        _ => (start..bytes.len().min(start + 1), vec![rng.u8(..) >> rng.u8(..8)]),
    };
    bytes.splice(replaced, with);
}

#[test]
fn damaged_saves_load_whole_or_not_at_all() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1500, |count| count.parse().unwrap());
    for (format, clean) in FIXTURES {
        let (mut accepted, mut inconsistent) = (0, 0);
        for seed in 0..rounds {
            let (mut rng, mut bytes) = (Rng::with_seed(seed), clean.to_vec());
            (0..rng.u8(1..3)).for_each(|_| damage(&mut rng, &mut bytes));
            let mut world = loaded(r#"[{"marker":[0],"components":["Old","Wait",7]}]"#);
            let before = contents(&world);
            let outcome = load(&world, format, &bytes);
            world.maintain();
            let case = format!("{format:?}, seed {seed}: {}", bytes.escape_ascii());
            if let Err(error) = outcome {
                inconsistent += usize::from(error.contains("the marker"));
                assert_eq!(contents(&world), before, "{case}");
            } else {
                accepted += 1;
                world.create_entity().marked::<Mark>().build();
                let (again, copy) = (save(&world, Format::Bincode).expect(&case), empty_world());
                load(&copy, Format::Bincode, &again).expect(&case);
                assert_eq!(contents(&copy).len(), contents(&world).len(), "{case}");
            }
        }
        assert!(accepted > 10 && inconsistent > 10, "{format:?}: {accepted}, {inconsistent}");
    }
}

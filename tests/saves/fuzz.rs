//! Seeded damage to sound files. `TURNSTILE_FUZZ_ROUNDS` asks for more of it.

use std::{
    fs,
    panic::{self, AssertUnwindSafe},
    sync::{
        Once,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use turnstile_ecs::{Decoder, prelude::*};

use crate::{
    damage::{only_block, sealed},
    fixtures::{FIXTURES, path_of},
    formats::Format,
    game::{Game, Hp, Likes},
    meter::measure,
};

const NUMBERS: [&str; 8] =
    ["0", "1", "63", "9999", "16777215", "2147483647", "4294967295", "18446744073709551615"];

fn mutate(bytes: &mut Vec<u8>, is_text: bool, rng: &mut fastrand::Rng) {
    // The ends hold most of the structure, and the middle many values of one kind.
    let reach = if rng.bool() { bytes.len() } else { bytes.len() / 5 };
    let at = rng.usize(..reach);
    let at = if rng.u8(..3) == 0 { at } else { bytes.len() - 1 - at };
    let end = bytes.len().min(at + rng.usize(1..40));
    match rng.u8(..10) {
        0 => drop(bytes.drain(at..end)),
        1 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        2 => bytes[at] ^= 1 << rng.u8(..8),
        _ if is_text => {
            let Some(start) = (at..bytes.len()).find(|&it| bytes[it].is_ascii_digit()) else {
                return;
            };
            let len = bytes[start..].iter().take_while(|it| it.is_ascii_digit()).count();
            let number = if rng.bool() {
                NUMBERS[rng.usize(..NUMBERS.len())].into()
            } else {
                rng.u8(..).to_string()
            };
            bytes.splice(start..start + len, number.into_bytes());
        }
        3 => bytes[at..end.min(at + 4)].fill(0xff),
        4 => bytes[at] = bytes[at].wrapping_add(1),
        _ => bytes[at] = rng.u8(..) >> rng.u8(..8),
    }
}

/// A binary save of format 2 is damaged behind its checksum, which would otherwise refuse it all.
pub fn damaged(sound: &[u8], is_text: bool, rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut damage = |mut bytes: Vec<u8>| {
        (0..rng.u8(1..3)).for_each(|_| mutate(&mut bytes, is_text, rng));
        bytes
    };
    match sound.starts_with(b"TSAV\x02") {
        true => sealed(&damage(only_block(sound))),
        false => damage(sound.to_vec()),
    }
}

/// Uses what a load has built. The game's own sums may overflow on the values that it was given.
fn play_on(game: &mut Game) {
    static HOOK: Once = Once::new();
    static GAME_HAS_PANICKED: AtomicBool = AtomicBool::new(false);
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let is_games = info.location().is_some_and(|it| it.file().ends_with("game.rs"));
            GAME_HAS_PANICKED.fetch_or(is_games, Relaxed);
            usual(info);
        }));
    });
    if panic::catch_unwind(AssertUnwindSafe(|| (0..2).for_each(|it| game.run_frame(it)))).is_err() {
        return assert!(GAME_HAS_PANICKED.swap(false, Relaxed));
    }
    let new = game.world.spawn(Hp(1));
    game.world.link(new, Likes(1), new).unwrap();
    game.world.checksum();
    game.world.delete_all();
}

#[test]
fn no_damage_panics_or_takes_much_memory_or_changes_a_world_that_refuses_it() {
    let rounds = std::env::var("TURNSTILE_FUZZ_ROUNDS").map_or(40, |it| it.parse().unwrap());
    for (format, name) in FIXTURES {
        let (sound, mut game) = (fs::read(path_of(name)).unwrap(), Game::after(3, 2));
        let (mut before, mut accepted) = (game.take().to_bytes().unwrap(), 0);
        let is_text = matches!(format, Format::Json | Format::Ron);
        let rounds = if format == Format::Postcard { 4 * rounds } else { rounds };
        for seed in 0..rounds {
            let mut rng = fastrand::Rng::with_seed(seed);
            let bytes = damaged(&sound, is_text, &mut rng);
            let decoder = Decoder::of(&mut game.world).with_memory_limit(1 << 20);
            let (outcome, usage) = measure(|| match (format.read(&decoder, &bytes)?, seed % 4) {
                (save, 0) => Load::merge(&mut game.world).from_save(save),
                (save, _) => game.loader().from_save(save),
            });
            assert!(usage.bytes < 16 << 20, "{name}, seed {seed}: {usage:?}");
            if outcome.is_ok() {
                play_on(&mut game);
                game = Game::after(3, 2);
                (before, accepted) = (game.take().to_bytes().unwrap(), accepted + 1);
            } else {
                assert!(game.take().to_bytes().unwrap() == before, "{name}, seed {seed}");
            }
        }
        assert!(0 < accepted && accepted < rounds, "{name}: {accepted} accepted");
    }
}

//! Files that an earlier build wrote, and that every later one must open. Never write them anew: a
//! new format gets new files beside them.

mod camp;
mod oddities;
#[cfg(feature = "uuid_entity")]
mod squad;

use std::{fs, path::PathBuf};

use turnstile_ecs::world::WorldOps;

use crate::{formats::Format, game::Game};

pub const FRAME: usize = 11;

/// When the files were written, and ten frames later.
pub const CHECKSUMS: [u64; 2] = [0xda82b2d25772de7f, 0x3f8f1525685ee92b];

pub const FIXTURES: [(Format, &str); 8] = [
    (Format::Json, "game.json"),
    (Format::Ron, "game.ron"),
    (Format::Postcard, "game.postcard"),
    (Format::MessagePack, "game.packed.msgpack"),
    (Format::MessagePack, "game.msgpack"),
    (Format::Json, "game.2.json"),
    (Format::Ron, "game.2.ron"),
    (Format::Postcard, "game.2.sav"),
];

pub fn path_of(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

#[track_caller]
pub fn assert_goes_on(mut game: Game, context: &str) {
    assert_eq!(game.world.checksum(), CHECKSUMS[0], "{context}");
    (FRAME..FRAME + 10).for_each(|frame| game.run_frame(frame));
    // With words of another size, the allocator's advice is passed over.
    if cfg!(target_pointer_width = "64") {
        assert_eq!(game.world.checksum(), CHECKSUMS[1], "{context}");
    }
}

#[test]
fn each_opens_and_goes_on() {
    for (format, name) in FIXTURES {
        let mut game = Game::fresh();
        game.load(format, &fs::read(path_of(name)).unwrap()).unwrap();
        assert_goes_on(game, name);
    }
}

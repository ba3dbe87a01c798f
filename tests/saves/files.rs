//! Saves at a path, also as other programs leave them.

use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{Load, Save, prelude::*};

use crate::{
    fixtures::{assert_goes_on, path_of},
    formats::assert_says,
    game::Game,
};

fn empty_folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("saves").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn the_ending_picks_the_format() {
    let (folder, mut game) = (empty_folder("endings"), Game::after(1, 5));
    for (name, start) in
        [("a.json", "{\n"), ("b.JSON", "{\n"), ("c.ron", "{\n"), ("d.sav", "TSAV"), ("e", "TSAV")]
    {
        game.take().to_file(folder.join(name)).unwrap();
        assert!(fs::read(folder.join(name)).unwrap().starts_with(start.as_bytes()));
        let mut loaded = Game::fresh();
        loaded.loader().from_file(folder.join(name)).unwrap();
        assert_eq!(loaded.world.checksum(), game.world.checksum());
    }
    fs::rename(folder.join("a.json"), folder.join("a.sav")).unwrap();
    assert_says(game.loader().from_file(folder.join("a.sav")), &["binary", "text"]);
    assert_says(game.loader().from_file(folder.join("none.ron")), &["cannot read", "none.ron"]);
    assert_says(game.take().to_file(folder.join("no/such.ron")), &["cannot write", "such.ron"]);
}

#[test]
fn text_from_a_windows_editor_loads() {
    let folder = empty_folder("windows");
    for name in ["game.json", "game.ron"] {
        let text = fs::read_to_string(path_of(name)).unwrap();
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        for bytes in [text.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
            fs::write(folder.join(name), bytes).unwrap();
            let mut game = Game::fresh();
            game.loader().from_file(folder.join(name)).unwrap();
            assert_goes_on(game, name);
        }
        for (bytes, word) in [(&b"{\"caf\xe9\": 1}"[..], "UTF-8"), (b"", "not valid")] {
            fs::write(folder.join(name), bytes).unwrap();
            assert_says(Game::fresh().loader().from_file(folder.join(name)), &[word]);
        }
        fs::write(folder.join(name), text + "{}").unwrap();
        assert_says(Game::fresh().loader().from_file(folder.join(name)), &["trailing"]);
    }
}

#[test]
fn a_save_that_fails_leaves_the_good_file() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[turnstile(saved)]
    struct Speed(f32);

    let (folder, mut world) = (empty_folder("failing"), World::new());
    let (path, car) = (folder.join("race.json"), world.spawn(Speed(0.1)));
    Save::of(&mut world, []).unwrap().to_file(&path).unwrap();
    world.insert_bundle(car, Speed(f32::NAN)).unwrap();
    assert_says(Save::of(&mut world, []).unwrap().to_file(&path), &["`Speed`", "0v1", "read back"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Load::in_place(&mut world, []).from_file(&path).unwrap();
    assert_eq!(world.read_storage::<Speed>().get(car).unwrap().0, 0.1);
}

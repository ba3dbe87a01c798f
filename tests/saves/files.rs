//! Saves at a path, also as other programs leave them.

use std::{collections::BTreeMap, fmt::Debug, fs, path::PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnstile_ecs::{Value, prelude::*};

use crate::{
    fixtures::{assert_goes_on, path_of},
    formats::assert_says,
    game::Game,
    values::world_of,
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

/// Each format gives the value back as it was, unless it has one of these endings and refuses to save it.
#[track_caller]
fn comes_back_or_is_refused<T>(value: T, refusers: &[&str])
where
    T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let folder = empty_folder("odd");
    for ending in ["json", "ron", "sav"] {
        let (path, mut later) = (folder.join("odd").with_extension(ending), world_of::<T>(&[]));
        let save = Save::of(&mut world_of(std::slice::from_ref(&value)), []).unwrap();
        if refusers.contains(&ending) {
            assert_says(save.to_file(&path), &["`odd`", "0v1"]);
            continue;
        }
        save.to_file(&path).unwrap();
        Load::in_place(&mut later, []).from_file(&path).unwrap();
        let storage = later.read_storage::<Foreign<T>>();
        let found = Vec::from_iter(storage.join().map(|it| format!("{:?}", it.0)));
        assert_eq!(found, [format!("{value:?}")], "in {ending}");
    }
}

#[test]
fn no_format_changes_a_value_in_silence() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Unit;
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Order {
        StandStill,
        WalkTo { place: (f32, f32) },
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Coins { count: u8 },
    }
    comes_back_or_is_refused((u128::MAX, i128::MIN, u64::MAX), &[]);
    comes_back_or_is_refused((0.1_f32, -0.0_f64, f64::MAX, f32::MIN_POSITIVE), &[]);
    comes_back_or_is_refused(('\'', '\n', "\"\\\r\n\0é".to_owned()), &[]);
    comes_back_or_is_refused([Order::StandStill, Order::WalkTo { place: (1.0, 2.0) }], &[]);
    comes_back_or_is_refused(BTreeMap::from([(-1_i8, None::<f32>), (2, Some(0.5))]), &[]);
    comes_back_or_is_refused(Value::from(vec![Value::Float(f64::NAN), Some(()).into()]), &[]);
    comes_back_or_is_refused(Tagged::Coins { count: 3 }, &["sav"]);
    comes_back_or_is_refused(BTreeMap::from([((1_u8, 2_u8), 3_u8)]), &["json"]);
    comes_back_or_is_refused(f32::NEG_INFINITY, &["json"]);
    comes_back_or_is_refused(vec![Some(1.0), Some(f32::INFINITY)], &["json"]);
    comes_back_or_is_refused(Some(f64::NAN), &["json"]);
    comes_back_or_is_refused(Some(None::<u8>), &["json"]);
    comes_back_or_is_refused(Some(Unit), &["json"]);
}

#[test]
#[cfg(unix)]
fn a_save_to_a_symbolic_link_reaches_the_file_behind_it() {
    let folder = empty_folder("linked");
    let [link, file] = ["link.ron", "synced"].map(|name| folder.join(name));
    fs::write(&file, "an earlier save").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    Save::of(&mut World::new(), []).unwrap().to_file(&link).unwrap();
    assert!(link.is_symlink() && fs::read_to_string(file).unwrap().contains("entities"));
}

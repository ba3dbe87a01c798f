//! Saves at a path, also as other programs leave them.

use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::{
    fixtures::{assert_goes_on, path_of},
    formats::assert_says,
    game::Game,
};

pub fn empty_folder(name: &str) -> PathBuf {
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
fn a_mistake_in_a_name_or_a_link_says_where_it_is() {
    let path = empty_folder("mistakes").join("level.json");
    let load = |parts: &str| {
        fs::write(&path, format!(r#"{{"format": 2, {parts}}}"#)).unwrap();
        Load::in_place(&mut World::new(), []).from_file(&path)
    };
    let misspelt = load(r#""entities": {"0v1": {}, "7v1": {"helth": 3}}"#);
    assert_says(misspelt, &["level.json", "component `helth` at entity 7v1", "spelling"]);

    let with_link = |link: &str| {
        load(&format!(
            r#""entities": {{"0v1": {{}}, "1v1": {{}}}}, "links": {{"ChildOf": [{link}]}}"#
        ))
    };
    let ends = r#"{"source": "1v1", "target": "0v1"}"#;
    assert_says(with_link(ends), &["level.json", "`ChildOf`", "and then its data"]);
    with_link(&format!("[{ends}, null]")).unwrap();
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
    #[serde(try_from = "f32")]
    struct Speed(f32);

    impl TryFrom<f32> for Speed {
        type Error = &'static str;

        fn try_from(speed: f32) -> Result<Self, Self::Error> {
            if speed < 0.0 { Err("it goes backwards") } else { Ok(Self(speed)) }
        }
    }

    let (folder, mut world) = (empty_folder("failing"), World::new());
    let (path, car) = (folder.join("race.json"), world.spawn(Speed(0.1)));
    Save::of(&mut world, []).unwrap().to_file(&path).unwrap();
    world.insert_bundle(car, Speed(-1.0)).unwrap();
    assert_says(Save::of(&mut world, []).unwrap().to_file(&path), &["`Speed`", "0v1", "read back"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Load::in_place(&mut world, []).from_file(&path).unwrap();
    assert_eq!(world.read_storage::<Speed>().get(car).unwrap().0, 0.1);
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

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[turnstile(saved, name = "sentry")]
struct Sentry {
    range: f32,
    motto: Option<String>,
}

#[test]
fn ron_may_use_its_struct_syntax() {
    let path = empty_folder("structs").join("level.ron");
    let text = r#"#![enable(implicit_some)]
        Level(
            format: 2,
            entities: {
                "0v1": (sentry: Sentry(range: 9, motto: "Halt")), // at the gate
                "1v1": (),
            },
            links: (ChildOf: [((source: "1v1", target: "0v1"), ChildOf)]),
            resources: (),
        )"#;
    fs::write(&path, text).unwrap();
    let mut world = World::new();
    let made = Load::merge(&mut world).from_file(&path).unwrap().handles;
    let sentry = Sentry { range: 9.0, motto: Some("Halt".into()) };
    assert_eq!(world.read_storage().get(made[0].1), Some(&sentry));
    assert_eq!(world.links::<ChildOf>().target(made[1].1), Some(made[0].1));
}

#[test]
fn a_mistake_is_told_with_its_file_and_its_place() {
    let folder = empty_folder("mistakes");
    let json = r#"{"format": 2, "entities": {
        "4v1": {"sentry": {"range": 1, "moto": "Halt"}}}}"#;
    let ron = r#"(format: 2, entities: {
        "4v1": (sentry: (range: 1, moto: Some("Halt")))})"#;
    for (name, text, line) in [("a.json", json, "line 2"), ("a.ron", ron, " 2:")] {
        let (path, mut world) = (folder.join(name), World::new());
        fs::write(&path, text).unwrap();
        let words = [name, "`sentry` of entity 4v1", "`moto`", line];
        assert_says(Load::merge(&mut world).from_file(&path), &words);
        let report = Load::merge(&mut world).skip_unknown().from_file(&path).unwrap();
        assert_eq!(report.skipped, ["field `moto` of component `sentry`"]);
    }
    let (path, links) = (folder.join("b.ron"), r#"[((source: "4v1", target: "5v1"), ())]"#);
    let text = format!(r#"(format: 2, entities: {{"4v1": ()}}, links: (ChildOf: {links}))"#);
    fs::write(&path, text).unwrap();
    assert_says(Load::merge(&mut World::new()).from_file(&path), &["b.ron", "`ChildOf`", "4", "5"]);
}

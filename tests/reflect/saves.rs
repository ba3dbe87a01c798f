//! Run-time types are saved like any other.

use turnstile_ecs::{Value, prelude::*};

fn modded_world() -> World {
    let mut world = World::new();
    world.define_component("pets:follows", ()).unwrap();
    world.define_component("pets:hunger", 0).unwrap();
    world
}

#[test]
fn they_load_in_place_and_merge_with_their_handles_remapped() {
    let mut world = modded_world();
    let [owner, dog] = [(); 2].map(|()| world.spawn(()));
    world.insert_by_name(dog, "pets:follows", owner).unwrap();
    world.insert_by_name(dog, "pets:hunger", 3).unwrap();
    let save = Save::of(&mut world, []).unwrap();
    let (text, bytes) = (serde_json::to_string(&save).unwrap(), save.to_bytes().unwrap());
    assert!(text.contains(r#""pets:hunger":3"#), "{text}");

    let mut later = modded_world();
    let json = &mut serde_json::Deserializer::from_str(&text);
    Load::in_place(&mut later, []).from_deserializer(json).unwrap();
    assert_eq!(later.checksum(), world.checksum());

    let report = Load::merge(&mut later).from_bytes(&bytes).unwrap();
    let [owner, dog] = [owner, dog].map(|saved| report.handle_of(saved).unwrap());
    assert_eq!(later.reflect().get(dog, "pets:follows", "").unwrap(), Value::from(owner));

    let refusal = Load::merge(&mut World::new()).from_bytes(&bytes).unwrap_err().to_string();
    assert!(refusal.contains("pets:"), "{refusal}");
}

//! Each derive, in a crate that has no dependency called `turnstile-ecs`.

#![deny(warnings)]

use library::{
    Component, ConvertSaveload, Entity, World,
    prelude::{Bundle, Label, Param, ReadStorage, Schedule, Stage, SystemData, WorldExt, WorldOps},
};

#[derive(Component, ConvertSaveload)]
struct Follows(Option<Entity>);

#[derive(Bundle)]
struct Scout(Follows);

#[derive(SystemData)]
struct Data<'a>(ReadStorage<'a, Follows>);

#[derive(Param)]
struct Followers<'a>(ReadStorage<'a, Follows>);

#[derive(Label)]
struct Scouting;

fn main() {
    let mut world = World::new();
    world.spawn(Scout(Follows(None)));
    assert_eq!(world.system_data::<Data>().0.count(), 1);
    assert_eq!(Scouting.name(), "Scouting");
    let count = |followers: Followers| assert_eq!(followers.0.count(), 1);
    Schedule::builder().add(Stage::Update, count).build().unwrap().run(&mut world).unwrap();
    println!("one frame ran on {}", std::any::type_name::<Entity>());
}

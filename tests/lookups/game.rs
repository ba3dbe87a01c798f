//! A small dungeon, written as a user would write it.

use turnstile_ecs::{IndexKey, PointsAt, SharedStorage, prelude::*, storage::UniqueError};

use crate::support::assert_mentions;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Position(i32, i32);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Room(i32, i32);

impl IndexKey<Position> for Room {
    fn of(position: &Position) -> Self {
        Self(position.0.div_euclid(10), position.1.div_euclid(10))
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Health(u32);

#[derive(Component)]
struct Name(&'static str);

impl IndexKey<Name> for String {
    fn of(name: &Name) -> Self {
        name.0.to_lowercase()
    }
}

#[derive(Component)]
struct Portal(Option<Entity>);

impl PointsAt for Portal {
    fn target(&self) -> Option<Entity> {
        self.0
    }
}

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[storage(SharedStorage)]
struct Skin(&'static str);

#[derive(Default)]
struct Batches(Vec<(&'static str, Vec<Position>)>);

fn travel(portals: ReadStorage<Portal>, mut positions: WriteStorage<Position>) {
    for &[entrance, exit] in portals.pairs().matched() {
        let [from, to] = [entrance, exit].map(|portal| *positions.get(portal).unwrap());
        let in_room = positions.index::<Room>().get(&Room::of(&from)).into_owned();
        for ((), (), position) in (in_room, !&portals, &mut positions).join() {
            *position = to;
        }
    }
}

fn burn(positions: ReadStorage<Position>, mut health: WriteStorage<Health>) {
    for ((), health) in (positions.index::<Room>().get(&Room(5, 0)), &mut health).join() {
        health.0 = health.0.saturating_sub(10);
    }
}

fn bleed(health: ReadStorage<Health>, mut skins: WriteStorage<Skin>, mut commands: Commands) {
    let by_health = health.sorted_index::<Health>();
    by_health.get(&Health(0)).iter().for_each(|dead| commands.delete(dead));
    let wounded = by_health.range(Health(1)..Health(20));
    (wounded, &mut skins).lend_join().for_each(|((), mut skin)| skin.0 = "bloody");
}

fn draw(skins: ReadStorage<Skin>, positions: ReadStorage<Position>, mut batches: Write<Batches>) {
    batches.0.clear();
    for (skin, wearers) in skins.by_value() {
        batches.0.push((skin.0, (wearers, &positions).join().map(|((), at)| *at).collect()));
    }
}

#[test]
fn a_portal_leads_into_the_fire() {
    let mut world = World::new();
    let entrance = world.spawn((Position(5, 5), Portal(None)));
    let exit = world.spawn((Position(55, 5), Portal(Some(entrance))));
    let [hero, rat, _] = [("Hero", 1, 25), ("Rat", 2, 10), ("Guard", 30, 50)]
        .map(|(name, x, hp)| world.spawn((Name(name), Position(x, 0), Health(hp), Skin("plain"))));
    let systems = (travel, burn, bleed, draw).chain();
    let mut schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();

    schedule.run(&mut world).unwrap();
    assert_eq!(world.read_storage::<Portal>().pairs().unmatched(), [entrance, exit]);
    assert_eq!(world.fetch::<Batches>().0[1], ("bloody", vec![Position(2, 0)]));

    world.write_storage().insert(entrance, Portal(Some(exit))).unwrap();
    schedule.run(&mut world).unwrap();
    assert!(!world.is_alive(rat));
    let (skins, names) = (world.read_storage::<Skin>(), world.read_storage::<Name>());
    assert!(skins.with_value(&Skin("bloody")).iter().eq([hero]));
    // The rat was drawn once more, since commands apply at the end of the stage.
    assert_eq!(world.fetch::<Batches>().0[0], ("bloody", vec![Position(55, 5); 2]));
    assert_eq!(names.index::<String>().unique("hero"), Ok(hero));
    assert!(matches!(names.index::<String>().unique("rat"), Err(UniqueError::Missing { .. })));
}

#[test]
fn a_failed_unique_lookup_names_the_key_and_the_duplicates() {
    let mut world = World::new();
    let twins = world.spawn_batch([Name("Twin"), Name("twin")]);
    world.spawn_batch((0..100).map(|_| Name("Clone")));
    let names = world.read_storage::<Name>();
    let message = |name| names.sorted_index::<String>().unique(name).unwrap_err().to_string();
    assert_mentions(&message("twin"), &["`String`", &format!("{twins:?}"), "`get`"]);
    assert_mentions(&message("clone"), &["100 entities", "and 92 more"]);
    assert_mentions(&message("nobody"), &["no entity", "`String`", "`get`"]);
}

//! The view's entities are in no save, snapshot or checksum, and change no handle of the simulation.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use turnstile_ecs::{prelude::*, relation::RelationError, snapshot::Selection};

macro_rules! numbers {
    ($($name:ident $text:literal in $storage:ident),*) => {$(
        #[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[turnstile(saved, name = $text)]
        #[storage($storage)]
        struct $name(u32);
    )*};
}

numbers!(
    Place "view.place" in VecStorage,
    Speed "view.speed" in DenseVecStorage,
    Mass "view.mass" in DenseVecStorage,
    Fuel "view.fuel" in PagedStorage
);

/// Nothing is declared of it, and only the view has it.
#[derive(Component, Clone, Debug, PartialEq)]
struct Bar(u32);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[turnstile(many_targets, saved, name = "view.watches")]
struct Watches(u32);

/// The same, for a relation.
#[derive(Relation, Clone)]
struct PointsAt;

fn fire<const N: u32>(fuel: ReadStorage<Fuel>, mut commands: Commands) {
    for n in 0..fuel.join().last().map_or(0, |fuel| fuel.0 % 40) {
        let shot = commands.spawn((Speed(n), Mass(N))).id();
        commands.insert(shot, Place(shot.id()));
    }
}

/// The order of the group decides the values.
fn number(mut bodies: Group<(Speed, Mass)>) {
    let simulated = bodies.iter_mut().filter(|(_, mass)| mass.0 != OF_VIEW);
    simulated.zip(0..).for_each(|((speed, _), nth)| speed.0 = nth);
}

const OF_VIEW: u32 = u32::MAX;

fn simulated(world: &World) -> Vec<Entity> {
    let entities = world.entities();
    (&entities, !entities.view_mask()).join().map(|(entity, _)| entity).collect()
}

/// An entity of the view, and what it should have.
struct Shown {
    entity: Entity,
    parent: Option<Entity>,
    watched: Entity,
}

struct Game {
    world: World,
    schedule: Schedule,
    rng: Rng,
    kept: Vec<(Snapshot, Vec<u8>)>,
    shown: Vec<Shown>,
}

impl Game {
    fn new(seed: u64) -> Self {
        let systems = (fire::<0>, fire::<1>, number);
        let schedule = Schedule::builder().add(Stage::Update, systems).build().unwrap();
        let mut world = World::new();
        let all = world.spawn_batch((0..900).map(Place));
        world.link(all[0], Watches(0), all[1]).unwrap();
        Self { world, schedule, rng: Rng::with_seed(seed), kept: Vec::new(), shown: Vec::new() }
    }

    fn simulate(&mut self) {
        let Self { world, schedule, rng, kept, .. } = self;
        let all = simulated(world);
        let [one, other] = [(); 2].map(|()| all[rng.usize(..all.len().min(30))]);
        match rng.u8(..13) {
            0 => _ = world.spawn_batch((0..rng.u32(..200)).map(Fuel)),
            1 => world.create_iter().take(rng.usize(..90)).for_each(drop),
            2 => _ = world.spawn((Fuel(rng.u32(..)), Link(ChildOf, one), Children([Place(1)]))),
            3 => _ = world.link(one, ChildOf, other),
            4 => _ = world.link(one, Watches(rng.u32(..)), other),
            5 => _ = world.instantiate(one, ()).unwrap(),
            6 => {
                let doomed = all.into_iter().filter(|_| rng.u8(..12) == 0);
                doomed.for_each(|entity| _ = world.delete_entity(entity));
            }
            7 | 8 => schedule.run(world).unwrap(),
            9 if !kept.is_empty() => {
                kept[rng.usize(..kept.len())].0.restore(world, [schedule]).unwrap();
            }
            10 if !kept.is_empty() => {
                let bytes = &kept[rng.usize(..kept.len())].1;
                Load::in_place(world, [schedule]).from_bytes(bytes).unwrap();
            }
            11 if !kept.is_empty() => {
                let selection = Selection::default().entities([one, other]);
                _ = kept[rng.usize(..kept.len())].0.restore_part(world, &selection);
            }
            _ => {
                let bytes = Save::of(world, [&mut *schedule]).unwrap().to_bytes().unwrap();
                kept.push((Snapshot::take(world, [schedule]).unwrap(), bytes));
            }
        }
    }

    fn draw(&mut self, rng: &mut Rng) {
        let (all, world) = (simulated(&self.world), &mut self.world);
        for _ in 0..rng.u8(..12) {
            let [parent, watched] = [(); 2].map(|()| all[rng.usize(..all.len().min(30))]);
            let parent = match rng.u8(..4) {
                0 => None,
                1 => self.shown.last().map(|it| it.entity),
                _ => Some(parent),
            };
            let links = (parent.map(|it| Link(ChildOf, it)), Link(Watches(7), watched));
            let bundle =
                || (ViewOnly, Speed(1), Mass(OF_VIEW), links.clone(), Link(PointsAt, watched));
            let entity = match rng.bool() {
                true => world.spawn(bundle()),
                false => world.run(|mut commands: Commands| commands.spawn(bundle()).id()),
            };
            world.insert_bundle(entity, (Place(entity.id()), Bar(entity.id()))).unwrap();
            self.shown.push(Shown { entity, parent, watched });
        }
        if !self.shown.is_empty() && rng.bool() {
            let entity = self.shown.remove(rng.usize(..self.shown.len())).entity;
            world.delete_entity(entity).unwrap();
        }
    }

    /// Each entity of the view is whole for as long as its parent lives. A load ends every simulated entity.
    fn check_view(&mut self) {
        let world = &self.world;
        self.shown.retain(|it| world.is_alive(it.entity));
        let (parents, watches) = (world.links::<ChildOf>(), world.links::<Watches>());
        for &Shown { entity, parent, watched } in &self.shown {
            assert_eq!(world.read_storage::<Place>().get(entity), Some(&Place(entity.id())));
            assert_eq!(world.read_storage::<Bar>().get(entity), Some(&Bar(entity.id())));
            assert_eq!(parents.target(entity), parent);
            assert!(parent.is_none_or(|it| world.is_alive(it)));
            assert!(parent.is_none_or(|it| parents.sources(it).any(|child| child == entity)));
            let is_listed = watches.sources(watched).any(|source| source == entity);
            assert_eq!(watches.targets(entity).next(), is_listed.then_some(watched));
        }
        for entity in world.entities().join() {
            let children = Vec::from_iter(parents.sources(entity));
            assert_eq!(children.len(), parents.sources(entity).len());
            assert!(children.is_sorted_by_key(|child| child.is_view()));
        }
    }
}

#[test]
fn a_world_with_a_view_has_the_checksum_and_the_handles_of_one_without() {
    for seed in 0..4 {
        let ([mut plain, mut drawn], mut rng) = ([seed; 2].map(Game::new), Rng::with_seed(!seed));
        for step in 0..120 {
            drawn.draw(&mut rng);
            drawn.check_view();
            plain.simulate();
            drawn.simulate();
            drawn.check_view();
            assert_eq!(simulated(&drawn.world), simulated(&plain.world), "seed {seed}, {step}");
            assert_eq!(drawn.world.checksum(), plain.world.checksum(), "seed {seed}, {step}");
        }
        assert!(!drawn.shown.is_empty());
    }
}

#[test]
fn a_child_survives_a_restore_where_its_parent_does() {
    let mut world = World::new();
    let old = world.spawn((Place(0), Children([Place(1)])));
    let early = world.spawn((ViewOnly, Bar(0), Link(ChildOf, old)));
    let snapshot = Snapshot::take(&mut world, []).unwrap();
    world.delete_entity(early).unwrap();
    let new = world.spawn((Place(2), Link(ChildOf, old)));
    let [stays, goes] = [old, new]
        .map(|parent| world.spawn((ViewOnly, Place(5), Link(ChildOf, parent), Children([Bar(1)]))));
    world.component_mut::<Place>(stays).unwrap().0 = 6;

    snapshot.restore(&mut world, []).unwrap();
    assert_eq!([early, stays, goes].map(|it| world.is_alive(it)), [false, true, false]);
    assert_eq!(*world.component::<Place>(stays).unwrap(), Place(6));
    let family = Vec::from_iter(world.links::<ChildOf>().descendants(old).map(Entity::is_view));
    assert_eq!(family, [false, true, true]);
    assert_eq!(world.read_storage::<Bar>().count(), 1);
}

#[test]
fn a_saved_or_cloned_tree_leaves_the_view_behind() {
    let mut world = World::new();
    let ship = world.spawn((Place(0), Children([(ViewOnly, Place(1))]), Children([Place(2)])));
    let copy = world.instantiate(ship, ()).unwrap();
    assert_eq!(world.links::<ChildOf>().sources(copy).len(), 1);

    let ghost = world.run(|mut commands: Commands| commands.instantiate(ship, ViewOnly).id());
    let echo = world.instantiate(ghost, ()).unwrap();
    let links = world.links::<ChildOf>();
    assert!([ghost, echo].iter().all(|&it| it.is_view() && links.sources(it).all(Entity::is_view)));
    drop(links);

    let (save, mut other) = (Save::of_trees(&mut world, [ship]).unwrap(), World::new());
    Load::merge(&mut other).from_save(save).unwrap();
    assert!(other.read_storage::<Place>().join().eq(&[Place(0), Place(2)]));
}

#[test]
fn the_simulation_cannot_be_linked_to_the_view() {
    let mut world = World::new();
    let (ship, bar) = (world.spawn(()), world.spawn(ViewOnly));
    assert!(matches!(world.link(ship, ChildOf, bar), Err(RelationError::IntoView { .. })));
    let insert = std::panic::AssertUnwindSafe(|| world.insert_bundle(ship, ViewOnly));
    assert!(std::panic::catch_unwind(insert).is_err());
}

#[test]
fn the_view_keeps_its_indices_in_proportion() {
    let mut world = World::new();
    world.spawn_batch((0..100_000).map(Fuel));
    assert!(world.spawn((ViewOnly, Place(0))).id() < 1024);
    for _ in 0..3 {
        let sparks = world.spawn_batch((0..1000).map(|n| (ViewOnly, Place(n))));
        assert!(sparks.iter().all(|spark| spark.is_view() && spark.id() < 17 * 1000));
        world.delete_entities(&sparks).unwrap();
    }
}

#[test]
fn a_view_changes_nothing_of_specs_numbering_while_it_has_room() {
    let mut world = World::new();
    assert!(world.create_iter().take(3000).map(Entity::id).eq(0..3000));
    let menu = world.spawn((ViewOnly, Bar(0)));
    assert!(world.create_iter().take(15_000).map(Entity::id).eq(3000..18_000));
    assert!(world.create_iter().take(15_000).all(|entity| entity.id() != menu.id()));
}

#[test]
fn the_view_makes_way_for_a_save_that_has_entities_at_any_index() {
    let mut gapless = World::new();
    gapless.register::<Place>();
    (0..3000).for_each(|n| _ = gapless.create_entity().with(Place(n)).build());
    let save = Save::of(&mut gapless, []).unwrap();

    let mut world = World::new();
    let menu = world.spawn((ViewOnly, Place(OF_VIEW), Children((0..100).map(Bar))));
    world.write_storage::<Place>().disable(menu);
    Load::in_place(&mut world, []).from_save(save).unwrap();

    assert_eq!(world.checksum(), gapless.checksum());
    assert_eq!(world.create_entity().build(), gapless.create_entity().build());
    let (entities, bars) = (world.entities(), world.read_storage::<Bar>());
    let (first, _) = (&entities, &bars).join().find(|(_, bar)| bar.0 == 0).unwrap();
    let moved = world.links::<ChildOf>().target(first).unwrap();
    assert!(moved.is_view() && !world.is_alive(menu));
    assert!(world.links::<ChildOf>().sources(moved).map(|it| bars.get(it).unwrap().0).eq(0..100));
    assert!(world.write_storage::<Place>().enable(moved));
    assert_eq!(*world.component::<Place>(moved).unwrap(), Place(OF_VIEW));
}

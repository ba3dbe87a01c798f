//! Random operations on a world and on a simple model of it, which must agree after each one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use turnstile_ecs::{prelude::*, specs::AccessMut};

use crate::{
    samples::{LIVE, Sample, Seen, for_every_storage},
    support::A,
};

#[derive(Clone, Copy, Default)]
struct Row {
    /// The sample's value, and whether it is enabled.
    sample: Option<(u32, bool)>,
    tag: Option<u32>,
    is_uncommitted: bool,
    is_doomed: bool,
}

#[derive(Clone, Copy)]
enum Change {
    Insert(Entity, u32),
    Remove(Entity),
    Delete(Entity),
    Maintain,
    Spawn { value: u32, wants_id: bool },
}

#[derive(Default)]
struct Model {
    rows: BTreeMap<Entity, Row>,
    handles: Vec<Entity>,
    lazy: VecDeque<Change>,
    added: BTreeSet<Entity>,
    changed: BTreeSet<Entity>,
    removed: Vec<Entity>,
}

impl Model {
    fn create(&mut self, entity: Entity, row: Row) {
        let same_index = |other: &Entity| other.id() == entity.id();
        assert!(!self.rows.keys().any(same_index), "the index of {entity:?} was given twice");
        assert!(!self.handles.contains(&entity), "{entity:?} came alive again");
        self.rows.insert(entity, row);
        self.handles.push(entity);
    }

    fn spawn(&mut self, entity: Entity, value: u32, is_tagged: bool) {
        self.create(entity, Row { tag: is_tagged.then_some(value), ..Row::default() });
        self.insert(entity, value).unwrap();
    }

    fn insert(&mut self, entity: Entity, value: u32) -> Option<Option<u32>> {
        let old = self.rows.get_mut(&entity)?.sample.replace((value, true));
        self.added.extend(old.is_none_or(|(_, enabled)| !enabled).then_some(entity));
        self.changed.insert(entity);
        Some(old.map(|(value, _)| value))
    }

    fn remove(&mut self, entity: Entity) -> Option<u32> {
        let (value, enabled) = self.rows.get_mut(&entity)?.sample.take()?;
        self.removed.extend(enabled.then_some(entity));
        Some(value)
    }

    fn delete(&mut self, entity: Entity) -> bool {
        self.remove(entity);
        self.rows.remove(&entity).is_some()
    }

    fn toggle(&mut self, entity: Entity, on: bool) -> bool {
        let sample = self.rows.get(&entity).and_then(|row| row.sample);
        let Some((value, _)) = sample.filter(|&(_, enabled)| enabled != on) else { return false };
        self.remove(entity);
        self.insert(entity, value);
        self.rows.get_mut(&entity).unwrap().sample = Some((value, on));
        true
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Insert(entity, value) => _ = self.insert(entity, value),
            Change::Remove(entity) => _ = self.remove(entity),
            Change::Delete(entity) => _ = self.delete(entity),
            Change::Maintain => self.maintain(),
            Change::Spawn { .. } => {}
        }
    }

    fn maintain(&mut self) {
        self.rows.values_mut().for_each(|row| row.is_uncommitted = false);
        for entity in self.those(|row| row.is_doomed) {
            self.delete(entity);
        }
        while let Some(change) = self.lazy.pop_front() {
            self.apply(change);
        }
    }

    fn those(&self, wanted: impl Fn(&Row) -> bool) -> Vec<Entity> {
        self.rows.iter().filter(|(_, row)| wanted(row)).map(|(&entity, _)| entity).collect()
    }

    fn take_changes(&mut self) -> Seen {
        let enabled = self.those(|row| matches!(row.sample, Some((_, true))));
        let [added, changed] = [&mut self.added, &mut self.changed].map(|set| {
            std::mem::take(set).into_iter().filter(|entity| enabled.contains(entity)).collect()
        });
        self.removed.sort();
        [added, changed, std::mem::take(&mut self.removed)]
    }

    /// Mostly a living entity, and otherwise any that there has been.
    fn pick(&self, rng: &mut Rng) -> Entity {
        let living = rng.choice(self.rows.keys()).filter(|_| rng.u8(..5) > 0);
        *living.or_else(|| rng.choice(&self.handles)).unwrap()
    }

    fn check<T: Sample>(&self, world: &World, probe: Entity) {
        let (entities, samples, tags) =
            (world.entities(), world.read_storage::<T>(), world.read_storage::<A>());
        let found: Vec<_> = (&entities, samples.maybe(), samples.disabled().maybe(), tags.maybe())
            .join()
            .map(|(entity, on, off, tag)| {
                let sample = on.xor(off).map(|sample| (sample.value(), on.is_some()));
                (entity, sample, tag.map(|tag| tag.0), world.is_alive(entity))
            })
            .collect();
        let expected =
            self.rows.iter().map(|(&e, row)| (e, row.sample, row.tag, !row.is_uncommitted));
        assert_eq!(found, expected.collect::<Vec<_>>());

        // Nothing is left at the index of a dead entity, and nothing has leaked.
        let stored = self.those(|row| row.sample.is_some()).len();
        assert_eq!(samples.count() + samples.disabled().join().count(), stored);
        assert_eq!(tags.count(), self.those(|row| row.tag.is_some()).len());
        let queued = self.lazy.iter().filter(|change| matches!(change, Change::Insert(..)));
        assert_eq!(LIVE.get(), stored + queued.count());

        let row = self.rows.get(&probe);
        let value = row.and_then(|row| row.sample).filter(|sample| sample.1).map(|sample| sample.0);
        assert_eq!(entities.is_alive(probe), row.is_some());
        assert_eq!(samples.get(probe).map(T::value), value);
    }
}

#[derive(Default)]
struct Script {
    changes: Vec<Change>,
    ids: Vec<Entity>,
}

fn play<T: Sample>(mut script: Write<Script>, mut commands: Commands) {
    for change in std::mem::take(&mut script.changes) {
        match change {
            Change::Insert(entity, value) => commands.insert(entity, T::new(value)),
            Change::Remove(entity) => commands.remove::<T>(entity),
            Change::Delete(entity) => commands.delete(entity),
            Change::Maintain => commands.run(World::maintain),
            Change::Spawn { value, wants_id } => {
                let spawned = commands.spawn((T::new(value & T::BITS), A(value)));
                script.ids.extend(wants_id.then(|| spawned.id()));
            }
        }
    }
}

struct Trial {
    world: World,
    model: Model,
    schedule: Schedule,
    rng: Rng,
}

impl Trial {
    fn random_change(&mut self, value: u32) -> Change {
        let entity = self.model.pick(&mut self.rng);
        match self.rng.u8(..10) {
            0..4 => Change::Insert(entity, value),
            4..6 => Change::Remove(entity),
            6..9 => Change::Delete(entity),
            _ => Change::Maintain,
        }
    }

    fn create<T: Sample>(&mut self, value: u32) {
        let Self { world, model, rng, .. } = self;
        match rng.u8(..7) {
            0 => model.spawn(world.create_entity().with(T::new(value)).build(), value, false),
            1 => model.spawn(world.spawn(T::new(value)), value, false),
            2 => model.spawn(world.spawn((T::new(value), A(value))), value, true),
            3 => {
                let bundles = (0..rng.u32(..90)).map(|_| (T::new(value), A(value)));
                world.spawn_batch(bundles).into_iter().for_each(|e| model.spawn(e, value, true));
            }
            4 => {
                for entity in world.entities().create_iter().take(rng.usize(..70)) {
                    model.create(entity, Row { is_uncommitted: true, ..Row::default() });
                    world.write_storage().insert(entity, T::new(value)).unwrap();
                    model.insert(entity, value);
                }
            }
            5 => {
                let abandoned = world.create_entity().entity;
                model.create(abandoned, Row { is_doomed: true, ..Row::default() });
            }
            _ => {
                let lazy = world.fetch::<LazyUpdate>();
                let entity = lazy.create_entity(&world.entities()).with(T::new(value)).build();
                model.create(entity, Row { is_uncommitted: true, ..Row::default() });
                model.lazy.push_back(Change::Insert(entity, value));
            }
        }
    }

    fn delete(&mut self) {
        let Self { world, model, rng, .. } = self;
        let entity = model.pick(rng);
        match rng.u8(..40) {
            0 => {
                world.delete_all();
                model.those(|_| true).into_iter().for_each(|entity| _ = model.delete(entity));
            }
            1..10 => assert_eq!(world.delete_entity(entity).is_ok(), model.delete(entity)),
            10..20 => {
                let marked = model.rows.get_mut(&entity).map(|row| row.is_doomed = true);
                assert_eq!(world.entities().delete(entity).ok(), marked);
            }
            _ => {
                let mut victims = model.those(|_| true);
                let start = rng.usize(..=victims.len());
                victims = victims.split_off(start).into_iter().take(rng.usize(..150)).collect();
                victims.insert(rng.usize(..=victims.len()), entity);
                let stop = world.delete_entities(&victims).err().map(|(_, position)| position);
                assert_eq!(stop, victims.iter().position(|&victim| !model.delete(victim)));
            }
        }
    }

    fn edit<T: Sample>(&mut self, value: u32) {
        let Self { world, model, rng, .. } = self;
        let entity = model.pick(rng);
        match rng.u8(..42) {
            0..7 => {
                let old = world.write_storage().insert(entity, T::new(value));
                let old = old.ok().map(|old| old.map(|old| old.value()));
                assert_eq!(old, model.insert(entity, value));
            }
            7..12 => {
                let old = world.write_storage::<T>().remove(entity);
                assert_eq!(old.map(|old| old.value()), model.remove(entity));
            }
            12..17 => {
                let outcome = world.insert_bundle(entity, (A(value), T::new(value)));
                assert_eq!(outcome.is_ok(), model.insert(entity, value).is_some());
                model.rows.entry(entity).and_modify(|row| row.tag = Some(value));
            }
            17..22 => {
                let both = world.remove_bundle::<(A, T)>(entity).map(|(a, t)| (a.0, t.value()));
                let tag = model.rows.get_mut(&entity).and_then(|row| row.tag.take());
                assert_eq!(both, tag.zip(model.remove(entity)));
            }
            22..32 => {
                assert_eq!(world.write_storage::<T>().disable(entity), model.toggle(entity, false));
            }
            32..38 => {
                let off = model.those(|row| matches!(row.sample, Some((_, false))));
                let entity = rng.choice(off).filter(|_| rng.bool()).unwrap_or(entity);
                assert_eq!(world.write_storage::<T>().enable(entity), model.toggle(entity, true));
            }
            38..41 => {
                let (mut samples, entities) = (world.write_storage::<T>(), world.entities());
                let every = rng.usize(1..4) as u32;
                (&entities, &mut samples).lend_join().for_each(|(entity, mut sample)| {
                    if entity.id() % every == 0 {
                        *sample.access_mut() = T::new(value);
                        model.insert(entity, value);
                    }
                });
            }
            _ => {
                world.write_storage::<T>().clear();
                model.those(|_| true).into_iter().for_each(|entity| _ = model.remove(entity));
            }
        }
    }

    fn queue_lazily<T: Sample>(&mut self, value: u32) {
        let change = self.random_change(value);
        let lazy = self.world.fetch::<LazyUpdate>();
        match change {
            Change::Insert(entity, value) => lazy.insert(entity, T::new(value)),
            Change::Remove(entity) => lazy.remove::<T>(entity),
            Change::Delete(entity) => lazy.exec(move |world| _ = world.delete_entity(entity)),
            _ => lazy.exec(World::maintain),
        }
        self.model.lazy.push_back(change);
    }

    fn command<T: Sample>(&mut self, value: u32) {
        let (mut changes, mut tags) = (Vec::new(), BTreeMap::new());
        for _ in 0..self.rng.u8(..6) {
            changes.push(self.random_change(value));
            let share_with_ids = self.rng.u8(..4);
            for _ in 0..self.rng.u8(..30).saturating_sub(15) {
                // The tag finds the entity again where the command gives no handle.
                let (value, wants_id) = (self.rng.u32(1..), self.rng.u8(..3) < share_with_ids);
                changes.push(Change::Spawn { value, wants_id });
                tags.insert(value, None);
            }
        }
        let Self { world, model, rng, schedule } = self;
        world.insert(Script { changes: changes.clone(), ids: Vec::new() });
        let is_scheduled = rng.bool();
        match is_scheduled {
            true => schedule.run(world).unwrap(),
            false => world.run(play::<T>),
        }
        changes.iter().for_each(|&change| model.apply(change));
        if is_scheduled {
            model.maintain();
        }
        for (entity, tag) in (&world.entities(), &world.read_storage::<A>()).join() {
            tags.entry(tag.0).and_modify(|owner| *owner = Some(entity));
        }
        let mut ids = std::mem::take(&mut world.fetch_mut::<Script>().ids).into_iter();
        for change in changes {
            let Change::Spawn { value, wants_id } = change else { continue };
            let entity = tags[&value].expect("a spawn command was lost");
            assert!(!wants_id || ids.next() == Some(entity));
            model.create(entity, Row { tag: Some(value), ..Row::default() });
            model.insert(entity, value & T::BITS);
        }
    }

    /// Asks for so many entities, in every way, that each index must come round again.
    fn check_that_no_index_is_lost<T: Sample>(mut self) {
        let (world, handles) = (&mut self.world, &self.model.handles);
        world.maintain();
        world.delete_all();
        let count = handles.iter().map(|entity| entity.id() as usize + 1).max().unwrap();
        world.spawn_batch((0..count).map(|_| T::new(0)));
        world.spawn_batch((0..count).map(|_| (T::new(0), A(0))));
        assert_eq!(world.create_iter().take(count).count(), count);
        let changes = vec![Change::Spawn { value: 0, wants_id: true }; count];
        world.insert(Script { changes, ids: Vec::new() });
        world.run(play::<T>);
        let entities = world.entities();
        assert_eq!(entities.join().count(), 4 * count);
        for handle in handles {
            assert!(entities.is_alive(entities.entity(handle.id())), "{handle:?}'s index is lost");
            assert!(!entities.is_alive(*handle));
        }
    }
}

fn random_operations_match_the_model<T: Sample>() {
    // Each storage gets seeds of its own, since most of what is tested does not depend on it.
    let first_seed = std::any::type_name::<T>().bytes().map(u64::from).sum::<u64>() * 100;
    for seed in first_seed..first_seed + 3 {
        println!("seed {seed}");
        let (mut world, mut model) = (World::new(), Model::default());
        model.spawn(world.spawn((T::new(0), A(0))), 0, true);
        let schedule = Schedule::builder().add(Stage::Update, play::<T>).build().unwrap();
        let mut trial = Trial { world, model, schedule, rng: Rng::with_seed(seed) };
        let mut watcher = T::watcher();
        for step in 0..400 {
            if let Some(watcher) = watcher.as_mut().filter(|_| step == 0 || trial.rng.u8(..8) == 0)
            {
                assert_eq!(watcher(&trial.world), trial.model.take_changes());
            }
            let value = trial.rng.u32(..) & T::BITS;
            match trial.rng.u8(..20) {
                0..4 => trial.create::<T>(value),
                4..8 => trial.delete(),
                8..14 => trial.edit::<T>(value),
                14..17 => trial.queue_lazily::<T>(value),
                17..19 => trial.command::<T>(value),
                _ => {
                    trial.world.maintain();
                    trial.model.maintain();
                }
            }
            trial.model.check::<T>(&trial.world, trial.model.pick(&mut trial.rng));
        }
        trial.check_that_no_index_is_lost::<T>();
        assert_eq!(LIVE.get(), 0);
    }
}

for_every_storage!(random_operations_match_the_model);

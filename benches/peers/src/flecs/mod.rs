//! flecs, without the borrow checks that its Rust binding can add.

mod column;

use std::hint::black_box;

use bench_kit::{
    Entry,
    Library::Flecs,
    Routine, Work, by_kind, by_shape, fifteen_columns, frames,
    kernels::advance,
    population::{Edits, Kind, Population},
    random::shuffled,
    work::{BATCH, Join, Style},
};
use flecs_ecs::prelude::*;

use column::{Col, col};

pub fn enter(work: Work) -> Vec<Entry> {
    let entry = |build: fn() -> Routine| vec![Flecs.entry("flecs", build)];
    match work {
        Work::Join(case) => {
            let mut entries = vec![Flecs.entry("flecs-run", move || join_by_table(case))];
            // It has no iterator, so a `for` loop can only be over a table's rows.
            if case.style == Style::ForEach {
                entries.push(Flecs.entry("flecs", move || join(case)));
            }
            entries
        }
        Work::Churn(population) => vec![Flecs.entry("flecs", move || churn(population))],
        Work::Regroup(count) => vec![Flecs.entry("flecs", move || regroup(count))],
        Work::Lookup(population, _) => vec![Flecs.entry("flecs", move || lookup(population))],
        Work::AddRemove => in_both_storages(false),
        Work::AddRemoveDeferred => in_both_storages(true),
        Work::Toggle => entry(toggle),
        Work::SpawnDelete | Work::SpawnDeleteBySpawner => entry(spawn_delete),
        Work::SpawnDeleteDeferred => entry(spawn_delete_deferred),
        Work::SpawnBatch => entry(spawn_batch),
        _ => Vec::new(),
    }
}

fn in_both_storages(deferred: bool) -> Vec<Entry> {
    vec![
        Flecs.entry("flecs", move || add_remove(World::new(), deferred)),
        Flecs.entry("flecs-sparse", move || {
            let world = World::new();
            world.component::<Col<2>>().add_trait::<flecs::DontFragment>();
            add_remove(world, deferred)
        }),
    ]
}

/// A world and a cached query of it. The query comes first, as it must be dropped first.
struct Queried<Q: QueryTuple> {
    query: Query<Q>,
    world: World,
}

impl<Q: QueryTuple> Queried<Q> {
    const EDITS: Edits<Self, Entity> = Edits {
        spawn: |it, kind| spawn(&mut it.world, kind),
        delete: |it, e| delete(&mut it.world, e),
        end_round: |_| {},
    };

    fn new(world: World) -> Self {
        let query = world.query::<Q>().set_cached().build();
        Self { query, world }
    }

    fn repeat(self, mut run: impl FnMut(&Self) + 'static) -> Routine
    where
        Q: 'static,
    {
        Routine::repeat(move || run(&self))
    }
}

type Pairs = Queried<(&'static mut Col<0>, &'static Col<1>)>;

fn spawn(world: &mut World, kind: Kind) -> Entity {
    macro_rules! spawn {
        ($n:literal; $($id:literal)*) => { world.entity()$(.set(col::<$id, $n>()))*.id() };
    }
    macro_rules! insert {
        ($entity:ident, $id:literal) => {
            world.entity_from_id($entity).set(col::<$id, 2>())
        };
    }
    by_kind!(kind, spawn, insert)
}

fn delete(world: &mut World, entity: Entity) {
    world.entity_from_id(entity).destruct();
}

fn fill(world: &mut World, population: Population) -> Vec<Entity> {
    population.fill(world, &Edits { spawn, delete, end_round: |_| {} })
}

fn populated<Q: QueryTuple>(population: Population) -> Queried<Q> {
    let mut world = World::new();
    fill(&mut world, population);
    let (queried, mut matches) = (Queried::<Q>::new(world), 0);
    queried.query.each(|_| matches += 1);
    assert!(matches > 0, "the query must find the entities");
    queried
}

fn with_fifteen_types() -> World {
    let world = World::new();
    macro_rules! register {
        ($id:literal) => {
            world.component::<Col<$id>>()
        };
    }
    fifteen_columns!(register);
    world
}

fn join(case: Join) -> Routine {
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {
            populated::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>(case.population).repeat(|it| {
                it.query.each(|(a, $($name,)*)| advance(&mut a.0, [$(&$name.0),*]));
            })
        };
    }
    by_shape!(case.shape, join)
}

/// A slice for each table. A column's number is also its place in the query.
macro_rules! advance_tables {
    ($query:expr, $n:literal; $($name:ident $id:literal),*) => {
        $query.run(|mut tables| {
            while tables.next() {
                let mut a = tables.field_mut::<Col<0, $n>>(0);
                let a = a.as_mut_slice();
                $(let $name = tables.field::<Col<$id, $n>>($id);)*
                $(let $name = &$name.as_slice()[..a.len()];)*
                for i in 0..a.len() {
                    advance(&mut a[i].0, [$(&$name[i].0),*]);
                }
            }
        })
    };
}

fn join_by_table(case: Join) -> Routine {
    macro_rules! join {
        ($n:literal; $($name:ident $id:literal),*) => {
            populated::<(&mut Col<0, $n>, $(&Col<$id, $n>,)*)>(case.population)
                .repeat(|it| advance_tables!(it.query, $n; $($name $id),*))
        };
    }
    by_shape!(case.shape, join)
}

fn pair_join(pairs: &mut Pairs) {
    advance_tables!(pairs.query, 2; b 1);
}

fn churn(population: Population) -> Routine {
    frames::churn(Pairs::new(World::new()), Pairs::EDITS, population, pair_join)
}

fn regroup(count: usize) -> Routine {
    let change = |Pairs { world, .. }: &mut Pairs, gaining: &[Entity], losing: &[Entity]| {
        gaining.iter().for_each(|&e| _ = world.entity_from_id(e).set(col::<1, 2>()));
        losing.iter().for_each(|&e| _ = world.entity_from_id(e).remove(Col::<1>::id()));
    };
    frames::regroup(Pairs::new(World::new()), Pairs::EDITS, count, change, pair_join)
}

/// It reads as flecs' C users do. The binding's typed `get` crashes without the borrow checks.
fn lookup(population: Population) -> Routine {
    let mut world = World::new();
    let entities = shuffled(fill(&mut world, population));
    let column = world.component_id::<Col<0>>();
    Routine::repeat(move || {
        let read = |&e| {
            let component = world.entity_from_id(e).get_untyped(column).cast::<Col<0>>();
            // SAFETY: it is null or points to the entity's column 0, and nothing changes the world.
            unsafe { component.as_ref() }.unwrap().0[0]
        };
        black_box(entities.iter().map(read).sum::<f32>());
    })
}

fn add_remove(mut world: World, deferred: bool) -> Routine {
    let entities = fill(&mut world, Population::pairs(BATCH));
    let column = world.component_id::<Col<2>>();
    Routine::repeat(move || {
        let add = || entities.iter().for_each(|&e| _ = world.entity_from_id(e).set(col::<2, 2>()));
        let remove = || entities.iter().for_each(|&e| _ = world.entity_from_id(e).remove(column));
        if deferred {
            world.defer(add);
            world.defer(remove);
        } else {
            add();
            remove();
        }
    })
}

fn triple(world: &World) -> Entity {
    world.entity().set(col::<0, 2>()).set(col::<1, 2>()).set(col::<2, 2>()).id()
}

fn toggle() -> Routine {
    let world = World::new();
    let column = world.component::<Col<2>>().add_trait::<flecs::CanToggle>().id();
    let entities: Vec<_> = (0..BATCH).map(|_| triple(&world)).collect();
    Routine::repeat(move || {
        entities.iter().for_each(|&e| _ = world.entity_from_id(e).disable(column));
        entities.iter().for_each(|&e| _ = world.entity_from_id(e).enable(column));
    })
}

fn spawn_delete() -> Routine {
    let mut world = with_fifteen_types();
    let mut entities = Vec::new();
    Routine::repeat(move || {
        entities.extend((0..BATCH).map(|_| triple(&world)));
        entities.drain(..).for_each(|e| delete(&mut world, e));
    })
}

fn spawn_delete_deferred() -> Routine {
    Queried::<&Col<0>>::new(with_fifteen_types()).repeat(|Queried { query, world }| {
        world.defer(|| (0..BATCH).for_each(|_| _ = triple(world)));
        world.defer(|| query.each_entity(|entity, _| entity.destruct()));
    })
}

/// It copies from a slice for each column. Filling those is not timed.
fn spawn_batch() -> Routine {
    let (a, b) = (vec![col::<0, 2>(); BATCH], vec![col::<1, 2>(); BATCH]);
    let (c, d) = (vec![col::<2, 2>(); BATCH], vec![col::<3, 2>(); BATCH]);
    Routine::fresh(World::new, move |world| {
        world.entity_bulk(BATCH as u32).set(&a).set(&b).set(&c).set(&d).build();
    })
}

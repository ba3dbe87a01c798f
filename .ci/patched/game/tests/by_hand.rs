//! Hand-written impls of the traits that users are promised they can keep.

use std::{cell::UnsafeCell, collections::HashMap, convert::Infallible};

use hibitset::BitSetLike;
use physics::Position;
use serde::{Deserialize, Serialize};
use specs::{
    prelude::*,
    saveload::*,
    storage::{DistinctStorage, SharedGetMutStorage, UnprotectedStorage},
    world::{EntitiesRes, Index},
};

/// Yields the square of each index in a mask.
#[derive(Clone, Copy)]
struct Squares<'a>(&'a BitSet);

// SAFETY: `get` is sound for any index.
unsafe impl<'a> Join for Squares<'a> {
    type Type = u32;
    type Value = ();
    type Mask = &'a BitSet;

    unsafe fn open(self) -> (Self::Mask, ()) {
        (self.0, ())
    }

    unsafe fn get(_: &mut (), index: Index) -> u32 {
        index * index
    }
}

// SAFETY: as above, from any thread.
unsafe impl<'a> ParJoin for Squares<'a> {
    type Type = u32;
    type Value = ();
    type Mask = &'a BitSet;

    unsafe fn open(self) -> (Self::Mask, ()) {
        (self.0, ())
    }

    unsafe fn get(_: &(), index: Index) -> u32 {
        index * index
    }
}

/// A storage that is searched from the front.
struct Pairs<T>(Vec<(Index, UnsafeCell<T>)>);

impl<T> Default for Pairs<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pairs<T> {
    fn position(&self, index: Index) -> usize {
        self.0.iter().position(|pair| pair.0 == index).unwrap()
    }
}

// SAFETY: callers of `shared_get_mut` keep the accesses to one cell apart.
unsafe impl<T: Send + Sync> Sync for Pairs<T> {}
// SAFETY: each index has a cell of its own.
unsafe impl<T> DistinctStorage for Pairs<T> {}

impl<T> UnprotectedStorage<T> for Pairs<T> {
    type AccessMut<'a>
        = &'a mut T
    where
        T: 'a;

    unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
        self.0.clear();
    }

    unsafe fn get(&self, index: Index) -> &T {
        &*self.0[self.position(index)].1.get()
    }

    unsafe fn get_mut(&mut self, index: Index) -> &mut T {
        self.shared_get_mut(index)
    }

    unsafe fn insert(&mut self, index: Index, value: T) {
        self.0.push((index, value.into()));
    }

    unsafe fn remove(&mut self, index: Index) -> T {
        self.0.swap_remove(self.position(index)).1.into_inner()
    }
}

impl<T> SharedGetMutStorage<T> for Pairs<T> {
    unsafe fn shared_get_mut(&self, index: Index) -> &mut T {
        &mut *self.0[self.position(index)].1.get()
    }
}

struct Heat(u32);

impl Component for Heat {
    type Storage = Pairs<Self>;
}

#[test]
fn joins_and_storages() {
    let mut world = World::new();
    world.register::<Heat>();
    let made: Vec<_> = (0..130).map(|_| world.create_entity().with(Heat(0)).build()).collect();
    world.delete_entity(made[129]).unwrap();
    let mask: BitSet = (0..200).collect();
    let mut heat = world.write_storage::<Heat>();

    (&mut heat, Squares(&mask)).join().for_each(|(heat, square)| heat.0 += square);
    (&mut heat, Squares(&mask)).par_join().for_each(|(heat, square)| heat.0 += square);
    for (heat, square) in (&mut heat, Squares(&mask)).join() {
        heat.0 += square;
    }
    assert!(heat.join().map(|heat| heat.0).eq((0..129).map(|n| 3 * n * n)));
}

struct Census<'a>(ReadStorage<'a, Position>, Write<'a, usize>);

impl<'a> SystemData<'a> for Census<'a> {
    fn setup(world: &mut World) {
        <(ReadStorage<Position>, Write<usize>)>::setup(world);
    }

    fn fetch(world: &'a World) -> Self {
        Self(SystemData::fetch(world), SystemData::fetch(world))
    }

    fn reads() -> Vec<ResourceId> {
        ReadStorage::<Position>::reads()
    }

    fn writes() -> Vec<ResourceId> {
        vec![ResourceId::new::<usize>()]
    }
}

struct Count;

impl<'a> System<'a> for Count {
    type SystemData = Census<'a>;

    fn run(&mut self, Census(positions, mut count): Census<'a>) {
        *count = positions.count();
    }
}

struct Report<'r>(&'r mut Vec<usize>);

impl<'a> RunNow<'a> for Report<'_> {
    fn run_now(&mut self, world: &'a World) {
        self.0.push(*world.fetch::<usize>());
    }

    fn setup(&mut self, _: &mut World) {}
}

#[test]
fn system_data_and_run_now() {
    let (mut world, mut reports) = (World::new(), Vec::new());
    let builder = DispatcherBuilder::new().with_thread_local(Report(&mut reports));
    let mut dispatcher = builder.with(Count, "count", &[]).build();
    dispatcher.setup(&mut world);
    for _ in 0..2 {
        world.create_entity().with(Position(0)).build();
        dispatcher.run_now(&world);
    }
    drop(dispatcher);
    assert_eq!(reports, [1, 2]);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct NetId {
    id: u8,
    revision: u8,
}

impl Component for NetId {
    type Storage = HashMapStorage<Self>;
}

impl Marker for NetId {
    type Identifier = u8;
    type Allocator = NetIds;

    fn id(&self) -> u8 {
        self.id
    }

    fn update(&mut self, newer: Self) {
        self.revision = self.revision.max(newer.revision);
    }
}

#[derive(Default)]
struct NetIds(HashMap<u8, Entity>);

impl MarkerAllocator<NetId> for NetIds {
    fn allocate(&mut self, entity: Entity, id: Option<u8>) -> NetId {
        let id = id.unwrap_or(100 + self.0.len() as u8);
        self.0.insert(id, entity);
        NetId { id, revision: 0 }
    }

    fn retrieve_entity_internal(&self, id: u8) -> Option<Entity> {
        self.0.get(&id).copied()
    }

    fn maintain(&mut self, entities: &EntitiesRes, _: &ReadStorage<NetId>) {
        self.0.retain(|_, entity| entities.is_alive(*entity));
    }
}

/// Friends who are not being saved are left out.
#[derive(Debug, PartialEq)]
struct Friends(Vec<Entity>);

impl Component for Friends {
    type Storage = VecStorage<Self>;
}

impl<M: Marker> ConvertSaveload<M> for Friends {
    type Data = Vec<M>;
    type Error = Infallible;

    fn convert_into<F: FnMut(Entity) -> Option<M>>(&self, ids: F) -> Result<Vec<M>, Infallible> {
        Ok(self.0.iter().copied().filter_map(ids).collect())
    }

    fn convert_from<F: FnMut(M) -> Option<Entity>>(
        data: Vec<M>,
        ids: F,
    ) -> Result<Self, Infallible> {
        Ok(Self(data.into_iter().filter_map(ids).collect()))
    }
}

#[test]
fn markers_and_conversions() {
    let mut world = World::new();
    world.setup::<(ReadStorage<Friends>, ReadStorage<NetId>, Read<NetIds>)>();
    let stranger = world.create_entity().build();
    let host = world.create_entity().marked::<NetId>().build();
    world.write_storage().insert(host, Friends(vec![stranger, host])).unwrap();

    let saved = SerializeComponents::<Infallible, NetId>::serialize(
        &(world.read_storage::<Friends>(),),
        &world.entities(),
        &world.read_storage(),
        serde_json::value::Serializer,
    );
    let marker = serde_json::json!({ "id": 100, "revision": 0 });
    let mut saved = saved.unwrap();
    assert_eq!(saved, serde_json::json!([{ "marker": marker, "components": [[marker]] }]));

    saved[0]["marker"]["revision"] = 2.into();
    DeserializeComponents::<Infallible, NetId>::deserialize(
        &mut (world.write_storage::<Friends>(),),
        &world.entities(),
        &mut world.write_storage(),
        &mut world.fetch_mut::<NetIds>(),
        saved,
    )
    .unwrap();
    assert_eq!(world.read_storage().get(host), Some(&Friends(vec![host])));
    assert_eq!(world.read_storage().get(host), Some(&NetId { id: 100, revision: 2 }));
}

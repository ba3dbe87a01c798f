//! Compares the copies of a world: other worlds, its indexes, and its buffers on the GPU.

use std::collections::BTreeMap;

use turnstile_ecs::prelude::*;
use turnstile_gpu::{Gpu, Key};
use turnstile_scene::{Bounds, Hits, PersistentId, Scene, SpatialIndex};

use super::game::{BRANDS, Brand, Grazing, Kind, Place, ROAD, Sheep, Tally, Time, Wool};
use crate::support::{assert_generations, assert_mirrored, read};

/// All that is known of an entity, with ids in place of handles.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub kind: Option<Kind>,
    pub place: Option<Place>,
    pub area: Option<Bounds>,
    pub parent: Option<PersistentId>,
    pub sheep: Option<Sheep>,
    pub keeper: Option<Option<PersistentId>>,
    pub fleece: (Option<Wool>, Option<Grazing>),
}

/// The awake entities, and the resources.
pub struct Census {
    pub records: BTreeMap<PersistentId, Record>,
    pub resources: (State<Time>, Tally),
}

fn get<T: Component + Copy>(world: &World, entity: Entity) -> Option<T> {
    world.read_storage().get(entity).copied()
}

impl Census {
    pub fn of(world: &World) -> Self {
        let mut records = BTreeMap::new();
        for (entity, &id) in (&world.entities(), &world.read_storage::<PersistentId>()).join() {
            let sheep = get::<Sheep>(world, entity);
            let record = Record {
                kind: get(world, entity),
                place: get(world, entity),
                area: get(world, entity),
                parent: world.links::<ChildOf>().target(entity).and_then(|it| get(world, it)),
                sheep: sheep.map(|it| Sheep { keeper: None, ..it }),
                keeper: sheep.and_then(|it| it.keeper).map(|it| get(world, it)),
                fleece: (get(world, entity), get(world, entity)),
            };
            assert!(records.insert(id, record).is_none(), "{id:?} is there twice");
        }
        Self { records, resources: (State::clone(&world.fetch()), Tally::clone(&world.fetch())) }
    }

    #[track_caller]
    pub fn assert_is_part_of(&self, whole: &Self, copy: &str) {
        assert_eq!(self.resources, whole.resources, "{copy}");
        for (id, record) in &self.records {
            assert_eq!(Some(record), whole.records.get(id), "{copy}, {id:?}");
        }
    }

    #[track_caller]
    pub fn assert_is(&self, other: &Self, copy: &str) {
        self.assert_is_part_of(other, copy);
        other.assert_is_part_of(self, copy);
    }
}

/// Each index finds what a scan does, and the GPU holds what the world does.
#[track_caller]
pub fn assert_followers_agree(scene: &mut Scene) {
    let Scene { world, subsystems, .. } = scene;
    let (entities, boxes) = (world.entities(), world.read_storage::<Bounds>());
    let (sheep, mut hits) = (world.read_storage::<Sheep>(), Hits::default());
    for x in (0..ROAD).step_by(24).map(|x| x as f32) {
        let stretch = Bounds::new([x, 0.0, 0.0], [x + 24.0, 1.0, 1.0]);
        SpatialIndex::of(&boxes).in_box(&stretch, &mut hits);
        let scan = (&entities, &boxes).join().filter(|it| it.1.overlaps(&stretch));
        assert!(hits.entities(&entities).eq(scan.map(|it| it.0)), "the boxes from {x} on");
    }
    for brand in 0..BRANDS {
        let scan = (&entities, &sheep).join().filter(|it| it.1.brand == brand).map(|it| it.0);
        assert!(sheep.index::<Brand>().get(&Brand(brand)).iter().eq(scan), "brand {brand}");
    }

    let Some(gpu) = subsystems.get_mut::<Gpu>() else { return };
    assert_generations(gpu, world);
    assert_mirrored::<Bounds>(gpu, world);
    assert_mirrored::<Place>(gpu, world);
    assert_mirrored::<Sheep>(gpu, world);
    assert_mirrored::<Wool>(gpu, world);
    let brands = read::<u32>(gpu, Key::once_rows::<Sheep>());
    for (index, sheep) in (sheep.mask(), &sheep).join() {
        assert_eq!(brands[index as usize], sheep.brand, "the once row of {sheep:?}");
    }
}

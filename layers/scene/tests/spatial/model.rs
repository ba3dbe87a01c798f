//! Random boxes and queries, and the check of every query against a loop over the storage.

use fastrand::Rng;
use turnstile_ecs::{hibitset::BitSetLike, prelude::*};
use turnstile_scene::{
    Bounds, Camera, DepthRange, Detail, Frustum, Hit, Hits, MeshClass, MeshRange, MeshTable,
    Overlaps, Ray, SpatialIndex,
};

pub const INF: f32 = f32::INFINITY;
const ODD_VALUES: [f32; 10] =
    [f32::NAN, INF, -INF, f32::MAX, f32::MIN, 1e30, -1e30, 1e-42, 0.0, -0.0];

/// Looks down -z from `eye`, and opens by 90 degrees. Clip depth is `scale * z + offset`.
pub fn perspective([x, y, z]: [f32; 3], scale: f32, offset: f32) -> [[f32; 4]; 4] {
    [
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, scale, -1.0],
        [-x, -y, offset - scale * z, z],
    ]
}

/// With depths from 0 to 1, and the near plane at 1.
pub fn camera_matrix(eye: [f32; 3], far: f32) -> [[f32; 4]; 4] {
    perspective(eye, far / (1.0 - far), far / (1.0 - far))
}

pub struct Dice {
    pub rng: Rng,
    side: f32,
    /// One coordinate in so many is an odd value.
    odd_one_in: u32,
}

impl Dice {
    pub fn new(seed: u64, side: f32, odd_one_in: u32) -> Self {
        Self { rng: Rng::with_seed(seed), side, odd_one_in }
    }

    /// Halves, so that boxes often touch and distances often tie.
    fn number(&mut self, limit: f32) -> f32 {
        if self.rng.u32(..self.odd_one_in) == 0 {
            return self.rng.choice(ODD_VALUES).unwrap();
        }
        let value = self.rng.f32() * limit;
        if self.rng.u8(..4) == 0 { value } else { (2.0 * value).round() / 2.0 }
    }

    pub fn point(&mut self) -> [f32; 3] {
        [(); 3].map(|()| self.number(self.side) - self.side / 2.0)
    }

    pub fn step(&mut self) -> [f32; 3] {
        [(); 3].map(|()| self.number(2.0) - 1.0)
    }

    fn sized(&mut self, size: f32) -> Bounds {
        let min = self.point();
        let max = min.map(|it| if it.is_finite() { it } else { 0.0 } + self.number(size));
        Bounds::new(min, max)
    }

    pub fn bounds(&mut self) -> Bounds {
        let bounds = match self.rng.u8(..100) {
            0..3 => Bounds::new([1.0; 3], [2.0; 3]),
            3 if self.rng.u8(..8) == 0 => self.sized(100.0 * self.side),
            _ => self.sized(2.0),
        };
        bounds.on_layers(self.rng.choice([0, 1, 1, 1, 1, 2, 3, 4, 1 << 31]).unwrap())
    }

    fn reach(&mut self) -> f32 {
        let limit = self.rng.choice([2.0, 5.0, self.side / 2.0, 2.0 * self.side]).unwrap();
        self.number(limit)
    }

    fn frustum(&mut self) -> Frustum {
        let mut matrix = camera_matrix(self.point(), 2.0 + self.reach());
        if self.rng.bool() {
            matrix.as_flattened_mut().iter_mut().for_each(|it| *it += self.rng.f32() / 4.0 - 0.125);
        }
        Frustum::new(matrix, DepthRange::ZeroToOne)
    }
}

type Boxes = Vec<(Entity, Bounds)>;

fn check_set(hits: &Hits, boxes: &Boxes, world: &World, meets: impl Fn(&Bounds) -> bool) {
    let expected = Vec::from_iter(boxes.iter().filter(|it| meets(&it.1)).map(|it| it.0));
    let entities = world.entities();
    assert_eq!(Vec::from_iter(hits.entities(&entities)), expected);
    assert_eq!(Vec::from_iter((hits.mask(), &entities).join().map(|it| it.1)), expected);
    assert_eq!((hits.len(), hits.is_empty()), (expected.len(), expected.is_empty()));
    assert!(boxes.iter().take(20).all(|(it, bounds)| hits.contains(it.id()) == meets(bounds)));
}

fn ranked(boxes: &Boxes, distance: impl Fn(&Bounds) -> Option<f32>) -> Vec<(Entity, u32)> {
    let mut all = Vec::from_iter(boxes.iter().filter_map(|it| Some((it.0, distance(&it.1)?))));
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all.into_iter().map(|(entity, distance)| (entity, distance.to_bits())).collect()
}

fn bits<'a>(hits: impl IntoIterator<Item = &'a Hit>) -> Vec<(Entity, u32)> {
    hits.into_iter().map(|hit| (hit.entity, hit.distance.to_bits())).collect()
}

fn check_queries(indexes: [SpatialIndex; 2], boxes: &Boxes, world: &World, dice: &mut Dice) {
    let (mut hits, mut list) = (Hits::default(), Vec::new());
    let (size, frustum) = (dice.reach(), dice.frustum());
    let (area, centre, radius) = (dice.sized(size), dice.point(), dice.reach());
    let ray = Ray::new(dice.point(), dice.step());
    let ray = if dice.rng.bool() { ray } else { ray.up_to(dice.reach()) };
    let count = dice.rng.choice([0, 1, 8, 32, 33, 100, usize::MAX]).unwrap();

    let distance = |bounds: &Bounds| Some(bounds.distance_to(centre)).filter(|it| it.is_finite());
    let (along, mut near) = (ranked(boxes, |it| ray.distance_to(it)), ranked(boxes, distance));
    near.truncate(count);
    for index in indexes {
        index.in_box(&area, &mut hits);
        check_set(&hits, boxes, world, |it| it.overlaps(&area));
        index.in_sphere(centre, radius, &mut hits);
        check_set(&hits, boxes, world, |it| distance(it).is_some_and(|it| it <= radius));
        index.in_frustum(&frustum, &mut hits);
        check_set(&hits, boxes, world, |it| frustum.overlaps(it));
        index.all_hits(&ray, &mut list);
        assert_eq!(bits(&list), along, "{ray:?}");
        assert_eq!(bits(&index.first_hit(&ray)).first(), along.first(), "{ray:?}");
        index.nearest(centre, count, &mut list);
        assert_eq!(bits(&list), near, "{centre:?}");
    }
}

/// Sweeps along x, which spares most of the tests.
fn check_pairs<const N: usize>(indexes: [SpatialIndex; N], boxes: &Boxes, world: &World) {
    let mut sorted = Vec::from_iter(boxes.iter().filter(|it| !it.1.is_empty()));
    sorted.sort_by(|a, b| a.1.min().x.total_cmp(&b.1.min().x));
    let (mut expected, mut overlaps) = (Vec::new(), Overlaps::default());
    for (nth, (a, first)) in sorted.iter().enumerate() {
        let end = first.max().x.max(f32::MIN);
        let later = sorted[nth + 1..].iter().take_while(|it| it.1.min().x.min(f32::MAX) <= end);
        let partners = later.filter(|it| it.1.overlaps(first));
        expected.extend(partners.map(|(b, _)| if a.id() < b.id() { [*a, *b] } else { [*b, *a] }));
    }
    expected.sort_by_key(|pair| pair.map(|entity| entity.id()));
    for index in indexes {
        index.pairs(&mut overlaps);
        assert_eq!(Vec::from_iter(overlaps.entities(&world.entities())), expected);
    }
}

/// Checks each kind of query `rounds` times, on the vector and the scalar path, under random filters.
pub fn check(world: &World, dice: &mut Dice, rounds: usize) {
    let storage = world.read_storage::<Bounds>();
    let paths = [false, true].map(|is_scalar| SpatialIndex::of(&storage).scalar(is_scalar));
    for round in 0..rounds {
        let layers = dice.rng.choice([u32::MAX, u32::MAX, 1, 6, 1 << 31]).unwrap();
        let is_masked = dice.rng.u8(..3) == 0;
        let mask =
            BitSet::from_iter(storage.mask().iter().filter(|_| !is_masked || dice.rng.bool()));
        let passing = (storage.fetched_entities(), &storage, &mask).join().map(|it| (it.0, *it.1));
        let boxes = Vec::from_iter(passing.filter(|it| it.1.layers() & layers != 0));
        let layered = paths.each_ref().map(|index| index.on_layers(layers));
        let narrowed = || {
            layered.each_ref().map(|it| if is_masked { it.among(&mask) } else { it.on_layers(!0) })
        };
        check_queries(narrowed(), &boxes, world, dice);
        if round == 0 && boxes.len() < 2_000 {
            check_pairs(narrowed(), &boxes, world);
        }
    }
}

/// For a large world: one round of [`check`], a query that scans, a harvest, and the pairs within a sample.
pub fn check_broadly(world: &World, sample: &BitSet, dice: &mut Dice) {
    check(world, dice, 1);
    let (storage, mut hits) = (world.read_storage::<Bounds>(), Hits::default());
    let all = (storage.fetched_entities(), &storage).join().map(|(entity, it)| (entity, *it));
    let mut boxes = Vec::from_iter(all.filter(|it| it.1.layers() != 0));
    let (index, half) = (SpatialIndex::of(&storage), Bounds::new([0.0, -INF, -INF], [INF; 3]));
    index.in_box(&half, &mut hits);
    check_set(&hits, &boxes, world, |it| it.overlaps(&half));

    let (mut table, mut lists, eye) = (MeshTable::default(), Vec::new(), [0.0, 0.0, 40.0]);
    table.add(Detail::ByDistance, [(MeshRange::new(0..3, 0), 40.0)]).unwrap();
    let camera = Camera::new(camera_matrix(eye, 99.0), DepthRange::ZeroToOne, eye);
    let classes = world.read_storage::<MeshClass>();
    table.harvest(&index, &classes, &[camera], &mut lists).unwrap();
    let drawn = boxes.iter().filter(|(entity, it)| {
        classes.contains(*entity) && camera.frustum().overlaps(it) && it.distance_to(eye) <= 40.0
    });
    assert_eq!(lists[0].instances(), Vec::from_iter(drawn.map(|it| it.0.id())));

    boxes.retain(|it| sample.contains(it.0.id()));
    check_pairs([index.among(sample)], &boxes, world);
}

pub fn world_of(count: usize, dice: &mut Dice) -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.register::<Bounds>();
    let entities = world.spawn_batch((0..count).map(|_| dice.bounds()));
    (world, entities)
}

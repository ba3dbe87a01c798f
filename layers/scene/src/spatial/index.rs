//! The index as its users see it.

use std::{
    fmt,
    ops::Deref,
    sync::{Arc, Mutex},
};

use mint::{Point2, Point3};
use turnstile_ecs::{
    JournalReader, MaskedStorage,
    entity::{EntitiesRes, Index},
    hibitset::BitSetLike,
    storage::Storage,
};

use super::{
    Bounds, Extent, Frustum, Hit, Hits, Overlaps, Ray,
    bounds::flat,
    contents::{Contents, MOVERS},
    filter::Filter,
    kernel::{Path, with_kernel},
    ranking::{Many, One, Several},
    region::{Measure, Point, Region, Sphere},
    tree::Collector,
};

/// What stays with the storage. The lock is held only to catch up, and never during a query.
struct Follower(Mutex<(JournalReader, Arc<Contents>)>);

impl Default for Follower {
    fn default() -> Self {
        Self(Mutex::new((JournalReader::with_rows(), Arc::default())))
    }
}

/// Finds entities by their [`Bounds`]: all that are enabled, on entities that are not dormant.
///
/// It holds axis-aligned boxes of `f32`. It finds overlaps, and is no physics engine. Its results and their order
/// depend on those bounds alone, and it is never stale, even after a rollback. Queries take `&self`, so any number
/// of threads can share one.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_scene::{Bounds, Hits, Ray, SpatialIndex};
/// let mut world = World::new();
/// let [near, far] = [2.0, 9.0].map(|x| world.spawn(Bounds::around([x, 0.0, 0.0], [1.0; 3])));
///
/// let bounds = world.read_storage::<Bounds>();
/// let index = SpatialIndex::of(&bounds);
/// let mut hits = Hits::default();
/// index.in_sphere([0.0; 3], 3.0, &mut hits);
/// assert!(hits.entities(&world.entities()).eq([near]));
///
/// let hit = index.first_hit(&Ray::new([20.0, 0.0, 0.0], [-1.0, 0.0, 0.0])).unwrap();
/// assert_eq!((hit.entity, hit.distance), (far, 10.0));
/// ```
///
/// It borrows the storage until it is dropped, so it cannot go stale:
///
/// ```compile_fail,E0502
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_scene::{Bounds, SpatialIndex};
/// # let world = World::new();
/// let mut bounds = world.write_storage::<Bounds>();
/// let index = SpatialIndex::of(&bounds);
/// bounds.clear();
/// ```
///
/// # Rules
///
/// | Case | Rule |
/// |---|---|
/// | Touching | Counts. Boxes include their faces, spheres their surface, and rays both ends |
/// | A shape with a NaN, or a minimum above its maximum | It finds nothing |
/// | Buffers | A query replaces what its buffer held, and allocates only to grow it |
/// | Processors | AVX2 where there is one, and portable code elsewhere. Both agree with [`scalar`](Self::scalar), bit for bit |
/// | Snapshots and saves | They hold `Bounds`, and never the index |
///
/// # Costs
///
/// Each box is kept twice: in six aligned columns in the order of the entities, and in a tree with eight
/// boxes to a node.
///
/// | What | Cost |
/// |---|---|
/// | The first `of` | A sort of all boxes. So does any that finds over a quarter of them new, or far from where they were |
/// | `of`, when nothing was borrowed mutably | The same at any size |
/// | `of`, after writes | A look at each box that `get_mut` took, and at each word of 64 entities that a join borrowed mutably. Give movers a component of their own when you spawn them, and they share words |
/// | A box that moves | A write to its leaf. Once it has left its neighbours, a removal and an insertion |
/// | Boxes that keep moving | If they are up to a third of many, they get a tree of their own, and the rest are left alone |
/// | Keeping the tree in shape | Up to 4,096 boxes are sorted again at a time, in step with the insertions and removals. If most of the tree's memory falls idle, it is built anew |
/// | Long motion or streaming | Small queries settle at up to three times their cost on a new index |
/// | A query | The depth of the tree, and the hits, however many boxes tie. One that reaches over about a quarter of the boxes scans the columns |
/// | Memory | 32 bytes for each index of a word that has a box, 50 for each box or up to 160 after churn, and 32 for each that moves in one update. It is given back as boxes go |
pub struct SpatialIndex<'a> {
    contents: Held<'a>,
    entities: &'a EntitiesRes,
    filter: Filter<'a>,
    path: Path,
}

/// A narrowed index borrows, so that threads which narrow for each query share no counter.
enum Held<'a> {
    Counted(Arc<Contents>),
    Borrowed(&'a Contents),
}

/// Makes the borrow last as long as the `Arc`. Otherwise an index that was merely still in scope would
/// let the storage be written, and the next catch-up would have to copy everything.
impl Drop for SpatialIndex<'_> {
    #[inline]
    fn drop(&mut self) {}
}

impl<'a> SpatialIndex<'a> {
    /// The index of a `ReadStorage<Bounds>` or a `WriteStorage<Bounds>`.
    ///
    /// The first call builds it, and it stays with the storage, outside the simulation. Each later call
    /// brings it up to date, in time that follows the changes. So call it once, ahead of a loop of queries.
    pub fn of(bounds: &'a Storage<'_, Bounds, impl Deref<Target = MaskedStorage<Bounds>>>) -> Self {
        let follower = bounds.attachment::<Follower>();
        let mut guard = follower.0.lock().unwrap_or_else(|poisoned| {
            // A new reader starts again from the whole storage.
            let mut guard = poisoned.into_inner();
            guard.0 = JournalReader::with_rows();
            follower.0.clear_poison();
            guard
        });
        let (reader, contents) = &mut *guard;
        let touched = reader.read(bounds);
        if touched.is_restart() {
            *contents = Arc::default();
        }
        if touched.words().next().is_some() {
            Arc::make_mut(contents).follow(touched, bounds);
        }
        let (contents, entities) = (Held::Counted(contents.clone()), bounds.fetched_entities());
        Self { contents, entities, filter: Filter::NONE, path: Path::fastest() }
    }

    /// Chooses the scalar reference code, which tests one box at a time, or the vector code. Their
    /// results are the same, bit for bit.
    #[must_use]
    pub fn scalar(mut self, is_scalar: bool) -> Self {
        self.path = if is_scalar { Path::Scalar } else { Path::fastest() };
        self
    }

    /// The part of this index that is on at least one of these layers. After two calls, only the layers
    /// that both name count.
    #[inline]
    pub fn on_layers(&self, layers: u32) -> SpatialIndex<'_> {
        self.narrowed(self.filter.on_layers(layers))
    }

    /// The part of this index that is in a mask, such as a storage's, or the [`Hits`] of another query.
    ///
    /// The mask is asked about each box that is found, whereas layers also spare the search whole regions.
    #[inline]
    pub fn among<'m>(&'m self, mask: &'m (impl BitSetLike + Sync)) -> SpatialIndex<'m> {
        self.narrowed(self.filter.among(mask))
    }

    /// Finds the boxes that overlap a box, whose own layers play no part.
    pub fn in_box(&self, area: &Bounds, hits: &mut Hits) {
        self.find(area.extent(), hits);
    }

    /// Finds the boxes that are no further than `radius` from a point.
    #[inline]
    pub fn in_sphere(&self, centre: impl Into<Point3<f32>>, radius: f32, hits: &mut Hits) {
        self.find_in_sphere(centre.into().into(), radius, hits);
    }

    /// [`in_sphere`](Self::in_sphere), around a point in the plane `z = 0`.
    #[inline]
    pub fn in_circle(&self, centre: impl Into<Point2<f32>>, radius: f32, hits: &mut Hits) {
        self.find_in_sphere(flat(centre.into()), radius, hits);
    }

    /// Finds the boxes that a frustum [overlaps](Frustum::overlaps).
    pub fn in_frustum(&self, frustum: &Frustum, hits: &mut Hits) {
        self.find(Some(*frustum), hits);
    }

    /// The box that a ray enters first. Of several, it is the one with the lowest index.
    pub fn first_hit(&self, ray: &Ray) -> Option<Hit> {
        let mut first = One::new(1, &self.filter)?;
        self.approach(*ray, &mut first);
        first.hits(self.entities).next()
    }

    /// Replaces `hits` by every box that a ray meets, in order of distance and then of index.
    pub fn all_hits(&self, ray: &Ray, hits: &mut Vec<Hit>) {
        hits.clear();
        self.rank_many(*ray, usize::MAX, hits);
    }

    /// Replaces `hits` by the `count` boxes nearest to a point, or by all if there are fewer, in order of
    /// distance and then of index.
    #[inline]
    pub fn nearest(&self, point: impl Into<Point3<f32>>, count: usize, hits: &mut Vec<Hit>) {
        self.find_nearest(point.into().into(), count, hits);
    }

    /// [`nearest`](Self::nearest), to a point in the plane `z = 0`.
    #[inline]
    pub fn nearest_2d(&self, point: impl Into<Point2<f32>>, count: usize, hits: &mut Vec<Hit>) {
        self.find_nearest(flat(point.into()), count, hits);
    }

    /// Finds every two boxes that overlap. In a narrowed index, both must pass.
    pub fn pairs(&self, overlaps: &mut Overlaps) {
        overlaps.find(self.path, self.contents(), &self.filter);
    }

    /// The box of an entity that a query has found.
    #[inline(always)]
    pub(crate) fn extent(&self, index: Index) -> Extent {
        self.contents().extent(index)
    }

    #[inline(always)]
    fn contents(&self) -> &Contents {
        match &self.contents {
            Held::Counted(contents) => contents,
            Held::Borrowed(contents) => contents,
        }
    }

    #[inline]
    fn narrowed<'n>(&'n self, filter: Filter<'n>) -> SpatialIndex<'n> {
        let contents = Held::Borrowed(self.contents());
        SpatialIndex { contents, entities: self.entities, filter, path: self.path }
    }

    #[inline(always)]
    fn find(&self, region: Option<impl Region>, hits: &mut Hits) {
        let Some(region) = region else { return hits.clear() };
        with_kernel!(self.path, |kernel| hits.find(kernel, self.contents(), region, &self.filter));
    }

    fn find_in_sphere(&self, centre: [f32; 3], radius: f32, hits: &mut Hits) {
        self.find(Sphere::new(centre, radius), hits);
    }

    fn find_nearest(&self, point: [f32; 3], count: usize, hits: &mut Vec<Hit>) {
        hits.clear();
        let Some(point) = Point::new(point).filter(|_| count > 0) else { return };
        let Some(mut several) = Several::new(count, &self.filter) else {
            return self.rank_many(point, count, hits);
        };
        self.approach(point, &mut several);
        hits.extend(several.hits(self.entities));
    }

    fn rank_many(&self, from: impl Measure, count: usize, hits: &mut Vec<Hit>) {
        let mut many = Many::new(count, hits, &self.filter, self.entities);
        self.approach(from, &mut many);
        many.finish();
    }

    #[inline(always)]
    fn approach(&self, from: impl Measure, collector: &mut impl Collector) {
        with_kernel!(self.path, |kernel| {
            for tree in &self.contents().trees {
                tree.approach(kernel, (from, self.filter.layers), collector);
            }
        });
    }
}

impl fmt::Debug for SpatialIndex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpatialIndex")
            .field("boxes", &self.contents().len())
            .field("movers", &self.contents().trees[MOVERS].len())
            .field("layers", &self.filter.layers)
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

//! What a contestant has to do, and the routines that check and time it.

use std::hint::black_box;

use super::{Aabb, Frustum, Layout, Ray, Search, Shape, Volume};
use crate::{Routine, random::hash};

pub const NEAREST: usize = 8;
const QUERIES: usize = 1_000;
/// Iterations take turns with so many sets of queries, so that an index is as cold as its size makes it.
const SETS: usize = 32;
const CHECKED_QUERIES: usize = 16;

/// One contestant's boxes, which are numbered from 0.
pub trait Space: 'static {
    fn new(boxes: &[Aabb]) -> Self;
}

pub trait Masks: Space {
    /// Makes a mask of the boxes that meet the volume.
    fn mark(&mut self, volume: &Volume);

    fn marked(&self) -> Vec<u32>;
}

/// Results come in any order.
pub trait Searches: Space {
    /// The next query must know of it.
    fn move_boxes(&mut self, moves: &[(u32, Aabb)]);

    fn in_boxes(&mut self, areas: &[Aabb], found: impl FnMut(u32));

    fn in_frustums(&mut self, frustums: &[Frustum], found: impl FnMut(u32));

    /// Gives each ray's first box, with its distance.
    fn cast(&mut self, rays: &[Ray], found: impl FnMut(u32, f32));

    /// Gives the [`NEAREST`] boxes to each point, with their distances.
    fn nearest(&mut self, points: &[[f32; 3]], found: impl FnMut(u32, f32));
}

pub trait Pairs: Searches {
    fn pairs(&mut self, found: impl FnMut(u32, u32));
}

fn meeting(boxes: &[Aabb], volume: Volume) -> impl Iterator<Item = u32> {
    (0..).zip(boxes).filter(move |(_, aabb)| volume.meets(aabb)).map(|(number, _)| number)
}

#[track_caller]
fn assert_same<T: Ord>(mut found: Vec<T>, expected: impl Iterator<Item = T>) {
    let mut expected = Vec::from_iter(expected);
    found.sort();
    expected.sort();
    assert!(!expected.is_empty() && found == expected, "{} for {}", found.len(), expected.len());
}

/// Contestants round differently, and break ties differently.
#[track_caller]
fn assert_least(mut found: Vec<f32>, count: usize, all: impl Iterator<Item = f32>) {
    let mut all = Vec::from_iter(all.filter(|distance| distance.is_finite()));
    if all.len() > count {
        all.select_nth_unstable_by(count, f32::total_cmp);
        all.truncate(count);
    }
    all.sort_by(f32::total_cmp);
    found.sort_by(f32::total_cmp);
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-3;
    assert!(found.len() == all.len() && found.iter().zip(&all).all(is_close), "{found:?} {all:?}");
}

pub fn mark<S: Masks>(layout: Layout, shape: Shape, percent: usize) -> Routine {
    let boxes = layout.boxes();
    let volumes = Vec::from_iter((0..SETS).map(|seed| layout.volume(&boxes, shape, percent, seed)));
    let mut space = S::new(&boxes);
    for volume in &volumes[..2] {
        space.mark(volume);
        assert_same(space.marked(), meeting(&boxes, *volume));
    }
    let mut turns = (0..SETS).cycle();
    Routine::repeat(move || black_box(&mut space).mark(&volumes[turns.next().unwrap()]))
}

/// Gives each iteration the next [`QUERIES`].
struct Turns<Q> {
    queries: Vec<Q>,
    start: usize,
}

impl<Q> Turns<Q> {
    fn new(query: impl Fn(usize) -> Q) -> Self {
        Self { queries: (0..SETS * QUERIES).map(query).collect(), start: 0 }
    }

    fn next(&mut self) -> &[Q] {
        self.start = (self.start + QUERIES) % self.queries.len();
        &self.queries[self.start..][..QUERIES]
    }
}

fn check_boxes(space: &mut impl Searches, layout: Layout, boxes: &[Aabb]) {
    let areas = Vec::from_iter((0..CHECKED_QUERIES).map(|seed| layout.small_box(seed)));
    let mut found = Vec::new();
    space.in_boxes(&areas, |number| found.push(number));
    assert_same(found, areas.iter().flat_map(|&area| meeting(boxes, Volume::Box(area))));
}

fn sum_in_boxes(space: &mut impl Searches, areas: &[Aabb]) {
    let mut sum = 0_u64;
    space.in_boxes(areas, |number| sum += u64::from(number));
    black_box(sum);
}

pub fn search<S: Searches>(layout: Layout, search: Search) -> Routine {
    let boxes = layout.boxes();
    let mut space = S::new(&boxes);
    let consume = |number, distance| _ = black_box((number, distance));
    match search {
        Search::Boxes => {
            check_boxes(&mut space, layout, &boxes);
            let mut turns = Turns::new(|seed| layout.small_box(seed));
            Routine::repeat(move || sum_in_boxes(&mut space, turns.next()))
        }
        Search::Rays => {
            for ray in (0..CHECKED_QUERIES).map(|seed| layout.ray(seed)) {
                let mut found = Vec::new();
                space.cast(&[ray], |_, distance| found.push(distance));
                assert_least(found, 1, boxes.iter().map(|aabb| ray.distance(aabb)));
            }
            let mut turns = Turns::new(|seed| layout.ray(seed));
            Routine::repeat(move || space.cast(turns.next(), consume))
        }
        Search::Nearest => {
            for point in (0..CHECKED_QUERIES).map(|seed| layout.busy_point(seed).into()) {
                let mut found = Vec::new();
                space.nearest(&[point], |_, distance| found.push(distance));
                let all = boxes.iter().map(|aabb| aabb.squared_distance(point).sqrt());
                assert_least(found, NEAREST, all);
            }
            let mut turns = Turns::new(|seed| layout.busy_point(seed).into());
            Routine::repeat(move || space.nearest(turns.next(), consume))
        }
        Search::Frame => frames(space, layout, boxes),
    }
}

/// Working out where the boxes go is not timed. Telling the contestant is.
struct Movers {
    layout: Layout,
    frame: u64,
    moves: Vec<(u32, Aabb)>,
}

impl Movers {
    /// Makes their first move, in the contestant's boxes and in the model's.
    fn start(layout: Layout, one_in: u64, space: &mut impl Searches, boxes: &mut [Aabb]) -> Self {
        let is_mover = |(number, _): &(u32, _)| hash(u64::from(*number), 0).is_multiple_of(one_in);
        let moves = (0..).zip(boxes.iter().copied()).filter(is_mover).collect();
        let mut movers = Self { layout, frame: 0, moves };
        movers.advance();
        movers.moves.iter().for_each(|&(number, aabb)| boxes[number as usize] = aabb);
        space.move_boxes(&movers.moves);
        movers
    }

    fn advance(&mut self) {
        self.frame += 1;
        for (number, aabb) in &mut self.moves {
            *aabb = self.layout.box_at(*number as usize, self.frame);
        }
    }
}

fn frames(mut space: impl Searches, layout: Layout, mut boxes: Vec<Aabb>) -> Routine {
    let frustums = [0, 1, 2, 3].map(|seed| match layout.volume(&boxes, Shape::Frustum, 1, seed) {
        Volume::Frustum(frustum) => frustum,
        Volume::Box(_) => unreachable!(),
    });
    let movers = Movers::start(layout, 10, &mut space, &mut boxes);
    check_boxes(&mut space, layout, &boxes);
    let mut found = Vec::new();
    space.in_frustums(&frustums, |number| found.push(number));
    assert_same(found, frustums.iter().flat_map(|&it| meeting(&boxes, Volume::Frustum(it))));

    let mut turns = Turns::new(|seed| layout.small_box(seed));
    Routine::prepared(movers, Movers::advance, move |movers| {
        space.move_boxes(&movers.moves);
        sum_in_boxes(&mut space, turns.next());
        let mut sum = 0_u64;
        space.in_frustums(&frustums, |number| sum += u64::from(number));
        black_box(sum);
    })
}

pub fn pair_up<S: Pairs>(layout: Layout) -> Routine {
    let mut boxes = layout.boxes();
    let mut space = S::new(&boxes);
    let movers = Movers::start(layout, 1, &mut space, &mut boxes);
    let (checked, mut found) = (4 * CHECKED_QUERIES as u32, Vec::new());
    space.pairs(|a, b| found.extend((a.min(b) < checked).then(|| (a.min(b), a.max(b)))));
    let partners = |a: u32| meeting(&boxes, Volume::Box(boxes[a as usize])).map(move |b| (a, b));
    assert_same(found, (0..checked).flat_map(partners).filter(|(a, b)| a < b));

    Routine::prepared(movers, Movers::advance, move |movers| {
        space.move_boxes(&movers.moves);
        let mut sum = 0_u64;
        space.pairs(|a, b| sum += u64::from(a ^ b));
        black_box(sum);
    })
}

/// Times a call that has no query to answer.
pub fn idle<S: Searches>(layout: Layout) -> Routine {
    let boxes = layout.boxes();
    let mut space = S::new(&boxes);
    check_boxes(&mut space, layout, &boxes);
    Routine::repeat(move || sum_in_boxes(&mut space, black_box(&[])))
}

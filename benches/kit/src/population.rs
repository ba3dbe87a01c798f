//! Which entities a world holds, and in what order they came and went.
//!
//! Components are numbered *columns* of floats. Columns 0 to 5 are joined; 6 to 15 only tell
//! kinds of entity apart.

use crate::random::Random;

/// The columns of one entity. [`by_kind!`](crate::by_kind) spells them out.
#[derive(Clone, Copy)]
pub enum Kind {
    Lone,
    Pair,
    /// Spawned lone, and then given column 1, so that no library can place it by its bundle.
    LatePair,
    Wide3,
    Wide16,
    Six,
    /// A pair, and one more column for each set bit.
    Tagged(usize),
    /// One of eight bundles. The first four hold a pair.
    Bundle(usize),
}

#[derive(Clone, Copy)]
pub enum Mix {
    Only(Kind),
    /// So many percent are pairs, and the others lone.
    Pairs(usize),
    /// The same with late pairs.
    LatePairs(usize),
    /// Pairs in 1,024 combinations with other columns.
    Tagged,
    /// Eight bundles interleaved, of which so many percent hold a pair.
    Bundles(usize),
}

#[derive(Clone, Copy)]
pub struct Population {
    pub count: usize,
    pub mix: Mix,
    /// Rounds in which `replaced` random entities are deleted, and as many spawned.
    pub rounds: usize,
    pub replaced: usize,
    /// Random entities that are deleted last, and not replaced.
    pub removed: usize,
}

/// How one library changes its world `W`, whose handles are `H`.
pub struct Edits<W, H> {
    pub spawn: fn(&mut W, Kind) -> H,
    pub delete: fn(&mut W, H),
    /// What the library asks its users to call after each round of changes.
    pub end_round: fn(&mut W),
}

impl Population {
    pub const fn new(count: usize, mix: Mix) -> Self {
        Self { count, mix, rounds: 0, replaced: 0, removed: 0 }
    }

    pub const fn pairs(count: usize) -> Self {
        Self::new(count, Mix::Only(Kind::Pair))
    }

    pub const fn churned(self, rounds: usize, replaced: usize) -> Self {
        Self { rounds, replaced, ..self }
    }

    pub const fn thinned(self, removed: usize) -> Self {
        Self { removed, ..self }
    }

    /// Fills `world`, and returns the handles of its entities.
    pub fn fill<W, H: Copy>(self, world: &mut W, edits: &Edits<W, H>) -> Vec<H> {
        self.fill_in_frames(world, edits, |_| {})
    }

    /// The same, with a `frame` after each round of changes, as in a running game.
    pub fn fill_in_frames<W, H: Copy>(
        self,
        world: &mut W,
        edits: &Edits<W, H>,
        mut frame: impl FnMut(&mut W),
    ) -> Vec<H> {
        let &Edits { spawn, delete, end_round } = edits;
        let mut finish_round = |world: &mut W| {
            end_round(world);
            frame(world);
        };
        let mut random = Random::default();
        let mut handles: Vec<H> =
            (0..self.count).map(|_| spawn(world, self.mix.draw(&mut random))).collect();
        finish_round(world);
        for _ in 0..self.rounds {
            let chosen = random.choose(&mut handles, self.replaced);
            chosen.iter().for_each(|&handle| delete(world, handle));
            chosen.fill_with(|| spawn(world, self.mix.draw(&mut random)));
            finish_round(world);
        }
        if self.removed > 0 {
            random.choose(&mut handles, self.removed);
            handles.drain(..self.removed).for_each(|handle| delete(world, handle));
            finish_round(world);
        }
        handles
    }
}

impl<W, H> Edits<W, H> {
    /// Spawns exactly `count` of each of the eight bundles, interleaved.
    pub fn spawn_each_bundle(&self, world: &mut W, count: usize) {
        for number in 0..8 * count {
            (self.spawn)(world, Kind::Bundle(number % 8));
        }
        (self.end_round)(world);
    }
}

impl Mix {
    pub(crate) fn draw(self, random: &mut Random) -> Kind {
        match self {
            Mix::Only(kind) => kind,
            Mix::Pairs(percent) if random.below(100) < percent => Kind::Pair,
            Mix::LatePairs(percent) if random.below(100) < percent => Kind::LatePair,
            Mix::Pairs(_) | Mix::LatePairs(_) => Kind::Lone,
            Mix::Tagged => Kind::Tagged(random.below(1024)),
            Mix::Bundles(percent) if random.below(100) < percent => Kind::Bundle(random.below(4)),
            Mix::Bundles(_) => Kind::Bundle(4 + random.below(4)),
        }
    }
}

/// Spawns a [`Kind`] through `$spawn!(width; column ...)`, which yields the handle, and
/// `$insert!(handle, column)`. Macros, because each library has its own idea of a bundle.
#[macro_export]
macro_rules! by_kind {
    ($kind:expr, $spawn:ident, $insert:ident) => {{
        use $crate::population::Kind;
        match $kind {
            Kind::Wide3 => $spawn!(3; 0 1),
            Kind::Wide16 => $spawn!(16; 0 1),
            Kind::Six => $spawn!(2; 0 1 2 3 4 5),
            Kind::Tagged(bits) => {
                let handle = $spawn!(2; 0 1);
                $crate::by_kind!(@tags bits handle $insert 6 7 8 9 10 11 12 13 14 15);
                handle
            }
            common => $crate::by_common_kind!(common, $spawn, $insert),
        }
    }};
    (@tags $bits:ident $handle:ident $insert:ident $($column:literal)*) => {
        $(if ($bits << 6) & (1 << $column) != 0 {
            $insert!($handle, $column);
        })*
    };
}

/// [`by_kind!`](crate::by_kind) for lone entities, pairs and bundles only, which compiles sooner.
#[macro_export]
macro_rules! by_common_kind {
    ($kind:expr, $spawn:ident, $insert:ident) => {{
        use $crate::population::Kind;
        match $kind {
            Kind::Lone => $spawn!(2; 0),
            Kind::Pair => $spawn!(2; 0 1),
            Kind::LatePair => {
                let handle = $spawn!(2; 0);
                $insert!(handle, 1);
                handle
            }
            Kind::Bundle(0) => $spawn!(2; 0 1 6),
            Kind::Bundle(1) => $spawn!(2; 0 1 7),
            Kind::Bundle(2) => $spawn!(2; 0 1 8),
            Kind::Bundle(3) => $spawn!(2; 0 1 9),
            Kind::Bundle(4) => $spawn!(2; 0 2 10),
            Kind::Bundle(5) => $spawn!(2; 0 2 11),
            Kind::Bundle(6) => $spawn!(2; 0 2 12),
            Kind::Bundle(_) => $spawn!(2; 0 2 13),
            _ => panic!("this entry spawns only lone entities, pairs and bundles"),
        }
    }};
}

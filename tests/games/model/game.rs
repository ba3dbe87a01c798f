//! The real world, with hooks and observers that panic for some values.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use turnstile_ecs::{PointsAt, prelude::*};

use super::routes::obey;
use crate::{
    dormancy::Skin,
    hooks::{Call, hook},
    log::Log,
    propagation::{Total, combine},
    tools::on_threads,
};

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[storage(DenseVecStorage)]
pub struct Gold(pub u32);

#[derive(Component, Clone)]
#[storage(WatchedStorage)]
#[turnstile(requires(Total))]
pub struct Offset(pub u32);

#[derive(Component, Clone, MapEntities)]
#[storage(DenseVecStorage)]
pub struct Portal(pub Entity);

impl PointsAt for Portal {
    fn target(&self) -> Option<Entity> {
        Some(self.0)
    }
}

pub struct Shout;

/// The members of a group, as the latest frame found them.
#[derive(Default)]
pub struct Grouped(pub Vec<Entity>);

struct Curse;

/// It goes past the panic hook, which would print each.
fn curse_if(is_cursed: bool) {
    if is_cursed {
        resume_unwind(Box::new(Curse));
    }
}

pub struct Game {
    pub world: World,
    schedule: Schedule,
    pub hooked: Log<Call>,
    pub observed: Log<Call>,
    pub reached: Log<Entity>,
    pub panics: usize,
}

impl Game {
    pub fn new(threads: usize) -> Self {
        let mut world = World::new();
        world.setup::<(ReadStorage<Skin>, ReadStorage<DeleteOnExit<u8>>)>();
        world.declare::<Gold>(|gold| {
            gold.on_insert(|_, new| curse_if(new.0 % 7 == 0))
                .on_replace(|_, old, _| curse_if(old.0 % 7 == 1))
                .on_remove(|_, old| curse_if(old.0 % 7 == 2))
        });
        let hooked = hook::<Gold>(&mut world, |gold| gold.0);

        world.observe(|on: OnInsert<Gold>| curse_if(on.entity().id().is_multiple_of(5)));
        world.observe(|_: OnRemove<Gold>, old: Old<Gold>| curse_if(old.0 % 7 == 3));
        world.on_exit(1_u8, || curse_if(true));
        let (observed, reached) = (Log::default(), Log::default());
        let ([first, second, third], way) = ([(); 3].map(|()| observed.clone()), reached.clone());
        world.observe(move |on: OnInsert<Gold>| first.push(Call::Insert(on.entity(), 0)));
        world.observe(move |on: OnReplace<Gold>, old: Old<Gold>| {
            second.push(Call::Replace(on.entity(), old.0, 0));
        });
        world.observe(move |on: OnRemove<Gold>, old: Old<Gold>| {
            third.push(Call::Remove(on.entity(), old.0));
        });
        world.observe(move |on: On<Shout>| {
            way.push(on.entity());
            curse_if(on.entity().id().is_multiple_of(3));
        });

        let hand_down = |mut all: Propagate<Offset, Total>| all.run(|up, own| combine(up, own.0));
        let list = |group: Group<(Gold, Portal)>, mut grouped: Write<Grouped>| {
            grouped.0 = group.entities().collect();
        };
        let builder = on_threads(threads).add(Stage::Update, obey);
        let mut schedule = builder.add(Stage::Last, (hand_down, list)).build().unwrap();
        schedule.setup(&mut world);
        Self { world, schedule, hooked, observed, reached, panics: 0 }
    }

    /// Says whether `work` came to its end.
    pub fn survive(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        let Err(payload) = catch_unwind(AssertUnwindSafe(|| work(self))) else { return true };
        if !payload.is::<Curse>() {
            resume_unwind(payload);
        }
        self.panics += 1;
        false
    }

    pub fn settle(&mut self) {
        let frame = |game: &mut Self| game.schedule.run(&mut game.world).unwrap();
        assert!((0..10).any(|_| self.survive(frame)), "each panic should use its cause up");
    }
}

//! A game made of three crates' plugins, two of which know nothing of each other.

use turnstile_ecs::prelude::*;

use self::{audio::Audio, physics::Physics};
use crate::{builders, refusal, support::*};

mod clock {
    use turnstile_ecs::prelude::*;

    #[derive(Clone)]
    pub struct Tick(pub u32);

    pub fn clock(builder: ScheduleBuilder) -> ScheduleBuilder {
        builder.with_resource(Tick(0)).add(Stage::First, |mut tick: WriteExpect<Tick>| tick.0 += 1)
    }
}

mod physics {
    use turnstile_ecs::prelude::*;

    use super::clock::{Tick, clock};
    use crate::support::A;

    pub struct Physics;

    fn fall(tick: ReadExpect<Tick>, mut heights: WriteStorage<A>) {
        (&mut heights).join().for_each(|height| height.0 -= tick.0);
    }

    fn bounce(mut heights: WriteStorage<A>) {
        (&mut heights).join().filter(|height| height.0 < 95).for_each(|height| height.0 = 100);
    }

    impl Plugin for Physics {
        fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
            builder.add_plugin(clock).add(Stage::Update, fall).add(Stage::Last, bounce)
        }
    }
}

mod audio {
    use turnstile_ecs::prelude::*;

    use super::clock::clock;
    use crate::support::A;

    pub struct Audio;

    fn listen(heights: ReadStorage<A>, mut heard: Write<Vec<u32>>) {
        heard.extend(heights.join().map(|height| height.0));
    }

    impl Plugin for Audio {
        fn build(&self, builder: ScheduleBuilder) -> ScheduleBuilder {
            let builder = builder.add_plugin(clock).add(Stage::Startup, listen);
            builder.add(Stage::Update, listen).add(Stage::Last, listen)
        }
    }
}

fn both(builder: ScheduleBuilder) -> ScheduleBuilder {
    builder.on_setup(|world| _ = world.spawn(A(100))).add_plugin(Physics).add_plugin(Audio)
}

fn play(builder: ScheduleBuilder) -> Vec<u32> {
    let (mut game, mut world) = (builder.build().unwrap(), World::new());
    (0..3).for_each(|_| game.run(&mut world).unwrap());
    assert_eq!(world.fetch::<clock::Tick>().0, 3);
    world.remove().unwrap()
}

#[test]
fn the_line_that_the_error_shows_mends_the_conflict() {
    assert_mentions(&refusal(both(Schedule::builder())), &["`fall` and `listen` conflict on `A`"]);
    for builder in builders() {
        let mended = pasted!(both(Schedule::builder()), both(builder), .order(Physics, Audio));
        assert_eq!(play(mended), [100, 99, 99, 97, 97, 94, 100]);
    }
}

#[test]
fn the_other_order_holds_in_each_stage_too() {
    for builder in builders() {
        assert_eq!(play(both(builder).order(Audio, Physics)), [100, 100, 99, 99, 97, 97, 94]);
    }
}

#[test]
fn an_allowed_conflict_runs_as_it_is_written() {
    for builder in builders() {
        let allowed = both(builder).allow_conflicts(Audio, Physics);
        assert_eq!(play(allowed), [100, 99, 99, 97, 97, 94, 100]);
    }
}

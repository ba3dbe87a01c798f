//! Plugins, orders between labels, stages of the user's own, and systems on the calling thread.

#![cfg(feature = "derive")]

/// Checks that the first builder's error shows the call, and makes that very call on the second.
macro_rules! pasted {
    ($refused:expr, $builder:expr, .$method:ident($($label:expr),*)) => {{
        let labels = [$(stringify!($label)),*].join(", ");
        let line = format!("`.{}({labels})`", stringify!($method));
        crate::refusal($refused).lines().for_each(|it| crate::support::assert_mentions(it, &[&line]));
        $builder.$method($($label),*)
    }};
}

mod calling_thread;
mod game;
mod identity;
#[allow(dead_code)]
#[path = "../foundations/meters.rs"]
mod meters;
mod non_send;
mod orders;
mod remedies;
mod setup;
mod stages;
#[allow(dead_code)]
#[path = "../behaviour/support.rs"]
mod support;

use turnstile_ecs::{prelude::*, schedule::Systems};

/// What has run, in order.
type Log = Vec<&'static str>;

/// A system that conflicts with every other of its sort.
fn note(name: &'static str) -> Systems {
    (move |mut log: Write<Log>| log.push(name)).label(name)
}

fn take_log(world: &mut World) -> Log {
    std::mem::take(&mut *world.entry().or_insert_with(Log::new))
}

fn first_frame(builder: ScheduleBuilder) -> Log {
    let mut world = World::new();
    builder.build().unwrap().run(&mut world).unwrap();
    take_log(&mut world)
}

#[track_caller]
fn refusal(builder: ScheduleBuilder) -> String {
    builder.build().unwrap_err().to_string()
}

/// One with no pool, and one each for 1, 2 and 8 threads.
fn builders() -> Vec<ScheduleBuilder> {
    let all = [Schedule::builder()].into_iter();
    #[cfg(feature = "parallel")]
    let all = all.chain([1, 2, 8].map(|n| Schedule::builder().with_pool(support::pool(n))));
    all.collect()
}

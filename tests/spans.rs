//! The `tracing` spans. It is a binary of its own, since it sets the process's subscriber.

#![cfg(feature = "tracing")]

use std::{io, sync::Mutex};

use tracing_subscriber::fmt::format::FmtSpan;
use turnstile_ecs::prelude::*;

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct ToLog;

impl io::Write for ToLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_run_of_a_system_is_a_span_with_its_name() {
    struct Old;

    impl System<'_> for Old {
        type SystemData = ();

        fn run(&mut self, (): ()) {}
    }

    fn modern() {}

    let plain = tracing_subscriber::fmt().with_ansi(false);
    plain.with_span_events(FmtSpan::CLOSE).with_writer(|| ToLog).init();
    let mut world = World::new();
    let builder = DispatcherBuilder::new().with(Old, "named", &[]).with_thread_local(Old);
    let mut dispatcher = builder.build();
    let mut schedule = Schedule::builder().add(Stage::Update, modern).build().unwrap();
    for _ in 0..3 {
        dispatcher.dispatch(&world);
        dispatcher.dispatch_seq(&world);
        schedule.run(&mut world).unwrap();
    }
    let log = String::from_utf8(LOG.lock().unwrap().clone()).unwrap();
    let spans = |name| log.matches(&format!("system{{name=\"{name}\"}}")).count();
    assert_eq!(["named", "Old", "modern"].map(spans), [6, 3, 3], "{log}");
}

//! Helpers that several topics share.

use std::panic::{AssertUnwindSafe, catch_unwind};

use turnstile_ecs::{StorageReport, prelude::*};

#[cfg(feature = "parallel")]
pub use self::threads::*;

pub const WORD: u32 = usize::BITS;

macro_rules! numbers {
    ($($name:ident in $storage:ident),*) => {$(
        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        #[storage($storage)]
        pub struct $name(pub u32);
    )*};
}

numbers!(A in VecStorage, B in DenseVecStorage, C in PagedStorage, Hp in WatchedStorage);

/// The message of the panic that `work` must end in.
#[track_caller]
pub fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("it should have panicked");
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or_default().to_owned()
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from: {text}");
    }
}

pub fn report(world: &World, component: &str) -> StorageReport {
    world.inspect().storages.into_iter().find(|storage| storage.component == component).unwrap()
}

#[cfg(feature = "parallel")]
mod threads {
    use std::{
        sync::{Arc, Condvar, Mutex},
        time::Duration,
    };

    use turnstile_ecs::rayon::{ThreadPool, ThreadPoolBuilder};

    pub fn pool(threads: usize) -> Arc<ThreadPool> {
        Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    }

    /// A place that nobody leaves until everybody has come, which proves that they overlap.
    #[derive(Clone)]
    pub struct Rendezvous(Arc<(Mutex<usize>, Condvar)>);

    impl Rendezvous {
        pub fn of(parties: usize) -> Self {
            Self(Arc::new((Mutex::new(parties), Condvar::new())))
        }

        pub fn meet(&self) {
            // Only turns a hang into a failure.
            const PATIENCE: Duration = Duration::from_secs(60);
            let (missing, arrival) = &*self.0;
            let mut missing = missing.lock().unwrap();
            *missing = missing.saturating_sub(1);
            arrival.notify_all();
            let waited = arrival.wait_timeout_while(missing, PATIENCE, |missing| *missing > 0);
            assert!(!waited.unwrap().1.timed_out(), "the others never came");
        }

        pub fn is_over(&self) -> bool {
            *self.0.0.lock().unwrap() == 0
        }
    }
}

//! Helpers that several topics share.

#[path = "../common/messages.rs"]
mod messages;

use turnstile_ecs::{prelude::*, world::StorageReport};

pub use self::messages::*;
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

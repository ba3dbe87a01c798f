//! Who holds a ticket, for refusals and for the log.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use crate::sync::{Thread, current_thread, thread_local};

/// How long a wait lasts before its cause is logged.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// Identifies a thread, more cheaply than `thread::current` does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ThreadKey(u64);

impl ThreadKey {
    #[inline]
    pub(crate) fn current() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        thread_local!(static KEY: u64 = NEXT.fetch_add(1, Ordering::Relaxed));
        Self(KEY.with(|key| *key))
    }
}

pub(super) enum Holder {
    Nobody,
    System { step: usize, name: Arc<str> },
    Thread { key: ThreadKey, thread: Thread },
}

impl Holder {
    pub(super) fn is_thread(&self, wanted: ThreadKey) -> bool {
        matches!(self, Self::Thread { key, .. } if *key == wanted)
    }

    #[inline]
    pub(super) fn become_current_thread(&mut self) {
        let key = ThreadKey::current();
        if !self.is_thread(key) {
            *self = Self::Thread { key, thread: current_thread() };
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nobody => f.write_str("nobody"),
            Self::System { name, .. } => write!(f, "system `{name}`"),
            Self::Thread { thread, .. } => match thread.name() {
                Some(name) => write!(f, "thread `{name}`"),
                None => write!(f, "thread {:?}", thread.id()),
            },
        }
    }
}

//! Counts the jobs that this thread has queued and no worker has taken.
//!
//! A job cannot be withdrawn. So while workers are taken up with other things, each frame would
//! leave some more behind. The count is the thread's, since plans come and go.

use std::{cell::RefCell, sync::Arc};

use rayon::ThreadPool;

use crate::sync::thread_local;

/// With so many jobs waiting, more would only pile up.
const LIMIT: usize = 256;

/// Where jobs wait.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backlog {
    /// In the pool at this address, or with `None` in the current one.
    Pool(Option<usize>),
    /// At each worker of the current pool, until the last has run its copy.
    Broadcasts,
}

/// Goes along with a job, and counts it until it is dropped.
pub(super) type Token = Arc<()>;

thread_local!(static TOKENS: RefCell<Vec<(Backlog, Token)>> = const { RefCell::new(Vec::new()) });

impl Backlog {
    pub(super) fn of(pool: Option<&ThreadPool>) -> Self {
        Self::Pool(pool.map(|pool| std::ptr::from_ref(pool).addr()))
    }

    pub(super) fn token(self) -> Token {
        let find = |tokens: &RefCell<Vec<(Self, Token)>>| {
            let tokens = &mut *tokens.borrow_mut();
            tokens.retain(|(backlog, token)| *backlog == self || Arc::strong_count(token) > 1);
            if tokens.iter().all(|(backlog, _)| *backlog != self) {
                tokens.push((self, Token::default()));
            }
            tokens.iter().find(|(backlog, _)| *backlog == self).map(|(_, token)| token.clone())
        };
        // `TOKENS` is gone while a thread's destructors run.
        TOKENS.try_with(find).ok().flatten().unwrap_or_default()
    }

    pub(super) fn is_full(self) -> bool {
        Arc::strong_count(&self.token()) > LIMIT
    }
}

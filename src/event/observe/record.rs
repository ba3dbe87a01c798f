//! The state of a world's observers as plain values, for snapshots and saves.

use shred::World;

use super::roster::Observers;
use crate::system::{Keeper, Memo, Recording, Replay};

/// Lists the types of the `Local`s that nothing has been declared of in `uncovered`.
pub(crate) fn record_observers(
    world: &World,
    observers: &Observers,
    keeper: Keeper,
    uncovered: &mut Vec<&'static str>,
) -> Vec<Vec<Memo>> {
    let mut all = Vec::from_iter(observers.iter().map(|_| Vec::new()));
    for (observer, memos) in observers.iter().zip(&mut all) {
        observer.with_parts(|it| it.record(Recording { world, keeper, memos, uncovered }));
    }
    all
}

/// An observer beyond `memos` starts afresh.
pub(crate) fn replay_observers(
    world: &mut World,
    observers: &Observers,
    keeper: Keeper,
    memos: &[impl AsRef<[Memo]>],
) {
    for (position, observer) in observers.iter().enumerate() {
        let memos = memos.get(position).map_or(&[][..], AsRef::as_ref).iter().collect();
        observer.with_parts(|it| it.replay(Replay { world, keeper, only: None, memos }));
    }
}

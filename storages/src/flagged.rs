//! Storages that report what happens to them on an event channel.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use hibitset::BitSetLike;
use shrev::EventChannel;

use crate::cell::SyncCell;
use crate::footprint::Footprint;
use crate::mask::indices;
use crate::view::{At, Hook, View};
use crate::{
    AccessMut, DenseVecStorage, Index, SharedGetMutStorage, TryDefault, UnprotectedStorage,
};

/// What happened to the component at an index.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ComponentEvent {
    /// It was inserted, or enabled.
    Inserted(Index),
    /// It was accessed mutably, or replaced.
    Modified(Index),
    /// It was removed, or disabled.
    Removed(Index),
}

/// A storage with a channel of [`ComponentEvent`]s.
pub trait Tracked {
    /// The channel, to read from.
    fn channel(&self) -> &EventChannel<ComponentEvent>;

    /// The channel, to write to or to register a reader with.
    fn channel_mut(&mut self) -> &mut EventChannel<ComponentEvent>;

    /// Switches the storage's own events on or off.
    #[cfg(feature = "storage-event-control")]
    fn set_event_emission(&mut self, emit: bool);

    /// Whether the storage writes events.
    #[cfg(feature = "storage-event-control")]
    fn event_emission(&self) -> bool;
}

#[derive(Default)]
struct Reporter {
    channel: EventChannel<ComponentEvent>,
    muted: bool,
}

impl Reporter {
    #[inline]
    fn report(&mut self, event: ComponentEvent) {
        if !self.muted {
            self.channel.single_write(event);
        }
    }
}

/// Wraps a storage, and reports every insertion, removal and mutable access.
///
/// A mutable join reports each component that it passes. To report only writes, use
/// [`DerefFlaggedStorage`] or a restricted storage.
///
/// Each report goes to a channel, which costs more than a write to a `WatchedStorage`. Neither flagged
/// storage can be written in `par_join`.
pub struct FlaggedStorage<C, T = DenseVecStorage<C>> {
    reporter: SyncCell<Reporter>,
    inner: T,
    component: PhantomData<C>,
}

/// Like [`FlaggedStorage`], but reports a mutable access only when its guard is written through.
///
/// Join it mutably with `lend_join`.
pub struct DerefFlaggedStorage<C, T = DenseVecStorage<C>> {
    reporter: SyncCell<Reporter>,
    inner: T,
    component: PhantomData<C>,
}

/// Everything but mutable access, which is the same for both storages.
macro_rules! flagged_storage {
    ($storage:ident { $($mutable_access:item)* }) => {
        impl<C, T: TryDefault> Default for $storage<C, T> {
            fn default() -> Self {
                Self {
                    reporter: SyncCell::default(),
                    inner: T::unwrap_default(),
                    component: PhantomData,
                }
            }
        }

        impl<C, T> $storage<C, T> {
            fn reporter(&self) -> &Reporter {
                // SAFETY: only `shared_get_mut` writes through `&self`, and its contract rules out
                // other calls meanwhile.
                unsafe { &*self.reporter.get() }
            }
        }

        impl<C, T> Tracked for $storage<C, T> {
            fn channel(&self) -> &EventChannel<ComponentEvent> {
                &self.reporter().channel
            }

            fn channel_mut(&mut self) -> &mut EventChannel<ComponentEvent> {
                &mut self.reporter.get_mut().channel
            }

            #[cfg(feature = "storage-event-control")]
            fn set_event_emission(&mut self, emit: bool) {
                self.reporter.get_mut().muted = !emit;
            }

            #[cfg(feature = "storage-event-control")]
            fn event_emission(&self) -> bool {
                !self.reporter().muted
            }
        }

        impl<C: 'static, T: UnprotectedStorage<C>> UnprotectedStorage<C> for $storage<C, T> {
            $($mutable_access)*

            const FOOTPRINT: Footprint = T::FOOTPRINT;

            crate::wrapper::pass_to_inner!(C, T);

            unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
                let reporter = self.reporter.get_mut();
                indices(&has).for_each(|id| reporter.report(ComponentEvent::Removed(id)));
                // SAFETY: the inner storage holds the same indices.
                unsafe { self.inner.clean(has) };
            }

            #[inline]
            unsafe fn insert(&mut self, id: Index, value: C) {
                // SAFETY: the inner storage holds the same indices.
                unsafe { self.inner.insert(id, value) };
                self.reporter.get_mut().report(ComponentEvent::Inserted(id));
            }

            #[inline]
            unsafe fn remove(&mut self, id: Index) -> C {
                self.reporter.get_mut().report(ComponentEvent::Removed(id));
                // SAFETY: the inner storage holds the same indices.
                unsafe { self.inner.remove(id) }
            }

            #[inline(always)]
            fn view(&self) -> View {
                self.inner.view()
            }

            fn toggled(&mut self, id: Index, enabled: bool, hook: Hook) {
                let event = if enabled { ComponentEvent::Inserted } else { ComponentEvent::Removed };
                self.reporter.get_mut().report(event(id));
                self.inner.toggled(id, enabled, hook);
            }

            fn heap_bytes(&self, hook: Hook) -> Option<usize> {
                self.inner.heap_bytes(hook)
            }
        }
    };
}

flagged_storage!(FlaggedStorage {
    type AccessMut<'a> = T::AccessMut<'a> where T: 'a;

    #[inline]
    unsafe fn get_mut(&mut self, id: Index) -> Self::AccessMut<'_> {
        self.reporter.get_mut().report(ComponentEvent::Modified(id));
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.get_mut(id) }
    }
});

impl<C: 'static, T: SharedGetMutStorage<C>> SharedGetMutStorage<C> for FlaggedStorage<C, T> {
    #[inline]
    unsafe fn shared_get_mut(&self, id: Index) -> Self::AccessMut<'_> {
        // SAFETY: this is no `DistinctStorage`, so the caller is alone with the reporter. The
        // inner storage holds the same indices.
        unsafe {
            (*self.reporter.get()).report(ComponentEvent::Modified(id));
            self.inner.shared_get_mut(id)
        }
    }
}

flagged_storage!(DerefFlaggedStorage {
    type AccessMut<'a> = FlaggedAccessMut<'a, T::AccessMut<'a>, C> where T: 'a;

    #[inline]
    unsafe fn get_mut(&mut self, id: Index) -> Self::AccessMut<'_> {
        // SAFETY: the inner storage holds the same indices.
        let access = unsafe { self.inner.get_mut(id) };
        FlaggedAccessMut { reporter: self.reporter.get_mut(), id, access, component: PhantomData }
    }
});

/// The guard of a [`DerefFlaggedStorage`]. Each mutable dereference reports a modification.
pub struct FlaggedAccessMut<'a, A, C> {
    reporter: &'a mut Reporter,
    id: Index,
    access: A,
    component: PhantomData<C>,
}

impl<A: Deref<Target = C>, C> Deref for FlaggedAccessMut<'_, A, C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        &self.access
    }
}

impl<A: AccessMut<Target = C>, C> DerefMut for FlaggedAccessMut<'_, A, C> {
    #[inline]
    fn deref_mut(&mut self) -> &mut C {
        self.reporter.report(ComponentEvent::Modified(self.id));
        self.access.access_mut()
    }
}

impl<A: Deref<Target = C>, C: fmt::Debug> fmt::Debug for FlaggedAccessMut<'_, A, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

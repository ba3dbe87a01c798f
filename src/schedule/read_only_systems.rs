//! Systems, orders and conditions that are known to be read-only.

use turnstile_dispatcher::MaybeSend;

use super::{IntoLabel, IntoSystems, Label, Systems, label::IsFunction, systems::IsGroup};
use crate::system::{Outcome, ReadOnlyFn};

/// [`Systems`] whose parameters and conditions are all [read-only](crate::system::ReadOnlyParam). Made by
/// [`read_only`].
#[must_use = "add it to a schedule"]
pub struct ReadOnlySystems(pub(super) Systems);

/// Lets read-only systems be ordered, labelled and given conditions, and still be known as read-only:
/// `read_only(draw).after(cull)`, or `read_only((cull, draw)).in_order()`.
pub fn read_only<Marker>(systems: impl IntoReadOnlySystems<Marker>) -> ReadOnlySystems {
    systems.into_read_only_systems()
}

impl ReadOnlySystems {
    /// As [`IntoSystems::before`].
    pub fn before<M>(self, other: impl IntoLabel<M>) -> Self {
        Self(self.0.before(other))
    }

    /// As [`IntoSystems::after`].
    pub fn after<M>(self, other: impl IntoLabel<M>) -> Self {
        Self(self.0.after(other))
    }

    /// As [`IntoSystems::in_order`].
    pub fn in_order(self) -> Self {
        Self(self.0.in_order())
    }

    /// As [`IntoSystems::chain`].
    pub fn chain(self) -> Self {
        Self(self.0.chain())
    }

    /// As [`IntoSystems::label`].
    pub fn label(self, label: impl Label) -> Self {
        Self(self.0.label(label))
    }

    /// As [`IntoSystems::run_if`], for a condition that is read-only too.
    pub fn run_if<F, M: 'static>(self, condition: F) -> Self
    where
        F: ReadOnlyFn<M, Output = bool> + MaybeSend + 'static,
    {
        Self(self.0.run_if(condition))
    }

    /// As [`IntoSystems::ambiguous_with`].
    pub fn ambiguous_with<M>(self, other: impl IntoLabel<M>) -> Self {
        Self(self.0.ambiguous_with(other))
    }

    /// As [`IntoSystems::on_calling_thread`].
    pub fn on_calling_thread(self) -> Self {
        Self(self.0.on_calling_thread())
    }
}

/// What a [`ReadOnlySchedule`](crate::ReadOnlySchedule) takes: a [`ReadOnlyFn`], the result of
/// [`read_only`], a `Vec` of those results, or a tuple of up to 16 of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only system, or a tuple of them",
    note = "it cannot take `WriteStorage`, `WriteLinks`, `Group`, `Commands`, `EventWriter` or the world",
    note = "to `Write` a resource of results, add `impl OutputResource for YourType {{}}`",
    note = "for an order, a label or a condition, wrap it first: `read_only(draw).after(cull)`"
)]
pub trait IntoReadOnlySystems<Marker> {
    #[doc(hidden)]
    fn into_read_only_systems(self) -> ReadOnlySystems;
}

impl IntoReadOnlySystems<IsGroup> for ReadOnlySystems {
    fn into_read_only_systems(self) -> Self {
        self
    }
}

impl IntoReadOnlySystems<IsGroup> for Vec<ReadOnlySystems> {
    fn into_read_only_systems(self) -> ReadOnlySystems {
        ReadOnlySystems(Vec::from_iter(self.into_iter().map(|member| member.0)).into_systems())
    }
}

#[diagnostic::do_not_recommend]
impl<F, Marker: 'static> IntoReadOnlySystems<(IsFunction, Marker)> for F
where
    F: ReadOnlyFn<Marker, Output: Outcome> + MaybeSend + 'static,
{
    fn into_read_only_systems(self) -> ReadOnlySystems {
        ReadOnlySystems(IntoSystems::<(IsFunction, Marker)>::into_systems(self))
    }
}

macro_rules! tuples {
    () => {};
    (@impl $($member:ident $marker:ident)+) => {
        #[allow(non_snake_case)]
        impl<$($member: IntoReadOnlySystems<$marker>, $marker),+>
            IntoReadOnlySystems<(IsGroup, ($($marker,)+))> for ($($member,)+)
        {
            fn into_read_only_systems(self) -> ReadOnlySystems {
                let ($($member,)+) = self;
                ReadOnlySystems(vec![$($member.into_read_only_systems().0),+].into_systems())
            }
        }
    };
    ($member:ident $marker:ident $($rest:ident)*) => {
        tuples!(@impl $member $marker $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(A Ma B Mb C Mc D Md E Me F Mf G Mg H Mh I Mi J Mj K Mk L Ml M Mm N Mn O Mo P Mp);

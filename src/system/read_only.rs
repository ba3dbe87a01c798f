//! The parameters and functions that leave the simulation as it is.

use std::marker::PhantomData;

use shred::{Read, Resource, Write};

use super::{Local, Param, SystemFn};
use crate::storage::{Component, ReadStorage};

/// The seal of [`ReadOnlyParam`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only parameter",
    note = "take `ReadStorage`, `Read`, `ReadLinks` or `EventReader`; for results, `Write` an `OutputResource`"
)]
pub trait OnlyReads {}

/// A parameter that cannot change the simulation. It is sealed.
///
/// These are `ReadStorage`, `Read`, `ReadExpect`, `NonSend`, `ReadLinks`, the event readers, the change
/// terms, `Local`, `ViewCommands`, a `Write` of an [`OutputResource`], and the `Option`s, tuples and derived structs of
/// them. A [`Group`](crate::Group) is not one, since it moves rows.
///
/// `Entities` and `Read<LazyUpdate>` are `Read`s, and can create, delete and queue through a shared
/// reference. Under a [`ReadOnlySchedule`](crate::ReadOnlySchedule) or
/// [`run_read_only`](crate::world::WorldOps::run_read_only) that is a panic, which changes nothing. A `Mutex`
/// or an atomic inside your own type is not seen.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only parameter",
    note = "take `ReadStorage`, `Read`, `ReadLinks` or `EventReader`; for results, `Write` an `OutputResource`"
)]
pub trait ReadOnlyParam: Param + OnlyReads {}

#[diagnostic::do_not_recommend]
impl<P: Param + OnlyReads> ReadOnlyParam for P {}

/// A resource that holds results, such as a list of things to draw, and so may be written by systems
/// that are otherwise [read-only](ReadOnlyParam).
///
/// Implementing it says that the simulation does not depend on the resource.
#[diagnostic::on_unimplemented(
    message = "a read-only system cannot write `{Self}`",
    note = "if it holds results that the simulation does not read, add `impl OutputResource for {Self} {{}}`"
)]
pub trait OutputResource: Resource {}

/// A function system whose parameters are all [read-only](ReadOnlyParam).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only system",
    note = "it cannot take `WriteStorage`, `WriteLinks`, `Group`, `Commands`, `EventWriter` or the world",
    note = "to `Write` a resource of results, add `impl OutputResource for YourType {{}}`"
)]
pub trait ReadOnlyFn<Marker>: SystemFn<Marker, Params: ReadOnlyParam> {}

#[diagnostic::do_not_recommend]
impl<F: SystemFn<Marker, Params: ReadOnlyParam>, Marker> ReadOnlyFn<Marker> for F {}

impl<T: Component> OnlyReads for ReadStorage<'_, T> {}
impl<R, F> OnlyReads for Read<'_, R, F> {}
impl<R: OutputResource, F> OnlyReads for Write<'_, R, F> {}
impl<T> OnlyReads for Local<'_, T> {}
impl<T: ?Sized> OnlyReads for PhantomData<T> {}
impl<P: OnlyReads> OnlyReads for Option<P> {}

macro_rules! tuples {
    () => { impl OnlyReads for () {} };
    ($first:ident $($rest:ident)*) => {
        impl<$first: OnlyReads, $($rest: OnlyReads),*> OnlyReads for ($first, $($rest,)*) {}
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);

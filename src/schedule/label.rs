//! Names by which systems refer to each other.

use std::{any::TypeId, borrow::Cow};

use shred::{System, World};
use turnstile_dispatcher::internal::system_name;

use crate::system::SystemFn;

/// A name for systems and workloads. Strings are labels, and an enum or unit struct can derive it,
/// so that the compiler checks the spelling.
pub trait Label: 'static {
    /// What messages call it. Two labels are the same if their types and names are.
    fn name(&self) -> Cow<'static, str>;
}

impl Label for &'static str {
    fn name(&self) -> Cow<'static, str> {
        Cow::Borrowed(self)
    }
}

impl Label for String {
    fn name(&self) -> Cow<'static, str> {
        Cow::Owned(self.clone())
    }
}

/// A label, with its type erased.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    family: TypeId,
    pub(super) name: Cow<'static, str>,
}

impl Key {
    pub(super) fn of_label<L: Label>(label: &L) -> Self {
        let is_string = TypeId::of::<L>() == TypeId::of::<String>();
        Self {
            family: if is_string { TypeId::of::<&str>() } else { TypeId::of::<L>() },
            name: label.name(),
        }
    }

    pub(super) fn of_system<S: 'static>() -> Self {
        Self { family: TypeId::of::<S>(), name: system_name::<S>("").into() }
    }
}

/// A [`Label`], or a system, which is its own label.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a label",
    note = "use a string, a system's function, or a type that derives `Label`"
)]
pub trait IntoLabel<Marker> {
    #[doc(hidden)]
    fn into_key(self) -> Key;
}

pub struct IsLabel;
pub struct IsFunction;
pub struct IsDeclared;
pub struct IsExclusive;

impl<L: Label> IntoLabel<IsLabel> for L {
    fn into_key(self) -> Key {
        Key::of_label(&self)
    }
}

impl<F: SystemFn<Marker> + 'static, Marker> IntoLabel<(IsFunction, Marker)> for F {
    fn into_key(self) -> Key {
        Key::of_system::<F>()
    }
}

impl<S: for<'w> System<'w> + 'static> IntoLabel<IsDeclared> for S {
    fn into_key(self) -> Key {
        Key::of_system::<S>()
    }
}

#[diagnostic::do_not_recommend]
impl<F: FnMut(&mut World) -> Out + 'static, Out> IntoLabel<(IsExclusive, Out)> for F {
    fn into_key(self) -> Key {
        Key::of_system::<F>()
    }
}

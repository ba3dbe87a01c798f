//! Systems whose access is given as names.

use std::any::type_name;

use turnstile_dispatcher::MaybeSend;

use super::{
    Systems,
    systems::{Leaf, Role},
    task::{Call, Reporter},
};
use crate::{
    reflect::NamedAccess,
    system::{Function, HasParts, Outcome, SystemFn, custom::each_part},
};

impl NamedAccess {
    /// Makes a function system that has this access besides that of its parameters. It reaches the
    /// types through a [`Reflection`](crate::Reflection) among those.
    ///
    /// Closures from one place in the code look alike, so give each a [`label`](crate::schedule::IntoSystems::label).
    pub fn system<F, Marker: 'static>(&self, function: F) -> Systems
    where
        F: SystemFn<Marker, Output: Outcome> + MaybeSend + 'static,
    {
        let (mut access, mut function) = (Function::<F, Marker>::access(), Function::new(function));
        self.declare(&mut access);
        each_part!(function, Granted(part) => part.downcast_mut::<Self>().expect("nothing else is granted").clone_from(self));
        let work = Box::new(Call(function, Reporter::default()));
        Systems::one::<F>(Leaf::new(type_name::<F>(), Role::System, access, work))
    }
}

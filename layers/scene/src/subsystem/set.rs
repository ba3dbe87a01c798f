//! The subsystems of one scene.

use std::{any::Any, fmt};

use turnstile_ecs::{Value, World};

use super::{
    MethodError, Signature, Subsystem, SubsystemError,
    generated::{Fault, Method},
    order::{self, Name, Rule},
};

/// At most one [`Subsystem`] of each type and of each name, in the order in which their hooks run.
///
/// That is the order of registration, except that each waits for those [ordered](Self::order) before it.
#[derive(Default)]
pub struct Subsystems {
    /// In the order in which they run.
    entries: Vec<Entry>,
    registered: Vec<Name>,
    rules: Vec<Rule>,
}

struct Entry {
    name: &'static str,
    subsystem: Box<dyn Subsystem>,
    methods: Vec<Method>,
}

impl Entry {
    fn signature(&self, method: &Method) -> Signature {
        Signature { subsystem: self.name, name: method.name, parameters: method.parameters }
    }

    fn signatures(&self) -> impl Iterator<Item = Signature> {
        self.methods.iter().map(|method| self.signature(method))
    }
}

impl Subsystems {
    /// Adds a subsystem behind the others. It is refused if its type or its name is there already.
    pub fn register<S: Subsystem>(&mut self, subsystem: S) -> Result<(), SubsystemError> {
        let name = Subsystem::name(&subsystem);
        let is_same = |it: &&Entry| it.name == name || (&*it.subsystem as &dyn Any).is::<S>();
        if let Some(same) = self.entries.iter().find(is_same) {
            return Err(SubsystemError::Duplicate { name: same.name });
        }
        let mut methods = Vec::new();
        S::list_methods(&mut methods);
        self.entries.push(Entry { name, subsystem: Box::new(subsystem), methods });
        self.registered.push(name);
        self.sort();
        Ok(())
    }

    /// Runs `first` before `second` in every phase. An unknown name or a cycle is refused, and changes
    /// nothing.
    pub fn order(&mut self, first: &str, second: &str) -> Result<(), SubsystemError> {
        let known = |name| self.position(name).map(|position| self.entries[position].name);
        self.order_if_present(known(first)?, known(second)?)
    }

    /// [`order`](Self::order), for subsystems that may be registered later, or never. It takes effect
    /// once both are there.
    pub fn order_if_present(
        &mut self,
        first: &'static str,
        second: &'static str,
    ) -> Result<(), SubsystemError> {
        if let Some(names) = order::chain(second, first, &self.rules) {
            return Err(SubsystemError::Cycle { names });
        }
        self.rules.push([first, second]);
        self.sort();
        Ok(())
    }

    fn sort(&mut self) {
        let order = order::sort(&self.registered, &self.rules);
        self.entries.sort_by_cached_key(|entry| order.iter().position(|&it| it == entry.name));
    }

    /// The subsystem of this type.
    pub fn get<S: Subsystem>(&self) -> Option<&S> {
        self.entries.iter().find_map(|it| (&*it.subsystem as &dyn Any).downcast_ref())
    }

    /// The subsystem of this type, mutably.
    pub fn get_mut<S: Subsystem>(&mut self) -> Option<&mut S> {
        self.entries.iter_mut().find_map(|it| (&mut *it.subsystem as &mut dyn Any).downcast_mut())
    }

    /// Their names, in the order in which they run.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.entries.iter().map(|entry| entry.name)
    }

    /// Every method that can be called by name, for binding to a script engine.
    pub fn methods(&self) -> impl Iterator<Item = Signature> {
        self.entries.iter().flat_map(Entry::signatures)
    }

    /// Calls a [marked](crate::methods) method. It does not run unless all its arguments fit, as
    /// [`Value::to`] has it.
    ///
    /// It searches the names one by one and converts each value, so from Rust prefer
    /// [`get_mut`](Self::get_mut). `Value` has serde, which is all that a script engine needs. A handle is
    /// `{"$entity": "12v3"}` there, and `"12v3"` is taken too.
    pub fn call(
        &mut self,
        world: &mut World,
        subsystem: &str,
        method: &str,
        arguments: &[Value],
    ) -> Result<Value, MethodError> {
        let position = self.position(subsystem).map_err(MethodError::Subsystem)?;
        let entry = &mut self.entries[position];
        let Some(found) = entry.methods.iter().find(|it| it.name == method) else {
            let known = entry.signatures().collect();
            return Err(MethodError::UnknownMethod {
                subsystem: entry.name,
                name: method.into(),
                known,
            });
        };
        let method = entry.signature(found);
        if arguments.len() != method.parameters.len() {
            return Err(MethodError::ArgumentCount { method, given: arguments.len() });
        }
        (found.call)(&mut *entry.subsystem, world, arguments).map_err(|fault| match fault {
            Fault::Argument(position, source) => {
                MethodError::Argument { method, parameter: method.parameters[position], source }
            }
            Fault::Method(source) => MethodError::Failed { method, source },
            Fault::Result(source) => MethodError::Result { method, source },
        })
    }

    /// Only for when no frame follows, since its name stays registered.
    pub(crate) fn take<S: Subsystem>(&mut self) -> Option<S> {
        let position = self.entries.iter().position(|it| (&*it.subsystem as &dyn Any).is::<S>())?;
        let subsystem: Box<dyn Any> = self.entries.remove(position).subsystem;
        subsystem.downcast().ok().map(|it| *it)
    }

    pub(crate) fn in_order(&mut self) -> impl Iterator<Item = (&'static str, &mut dyn Subsystem)> {
        self.entries.iter_mut().map(|entry| (entry.name, &mut *entry.subsystem))
    }

    fn position(&self, name: &str) -> Result<usize, SubsystemError> {
        let unknown =
            || SubsystemError::Unknown { name: name.into(), known: self.names().collect() };
        self.names().position(|known| known == name).ok_or_else(unknown)
    }
}

impl fmt::Debug for Subsystems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}

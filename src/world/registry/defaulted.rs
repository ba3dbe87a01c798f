//! Finds the components that a system has taken for resources, and so would get a default of.

use shred::ResourceId;
use turnstile_dispatcher::internal::short_name;

use super::Registry;

/// The resources that a world got only because a `Read` or a `Write` asked for them.
#[derive(Default)]
pub(crate) struct Defaulted {
    resources: Vec<(ResourceId, &'static str)>,
    /// How many component types there were when none of them was among those.
    checked_with: Option<usize>,
}

impl Defaulted {
    pub(crate) fn add(&mut self, id: ResourceId, rust_name: &'static str) {
        self.resources.retain(|(known, _)| *known != id);
        self.resources.push((id, rust_name));
        self.checked_with = None;
    }
}

impl Registry {
    /// Says what is wrong, if such a resource is a component and nothing declares it a resource too.
    #[inline]
    pub(crate) fn mistaken_resource(&mut self) -> Option<String> {
        if Some(self.len()) == self.defaulted.checked_with { None } else { self.look_for_mistake() }
    }

    #[cold]
    fn look_for_mistake(&mut self) -> Option<String> {
        let components = Vec::from_iter(
            (0..self.len()).filter_map(|nth| self.component(super::TypeNumber(nth))),
        );
        let is_mistaken = |(id, name): &&(ResourceId, &str)| {
            components.iter().any(|it| it.rust_name() == *name)
                && self.facts_of(id).is_none()
                && super::Linked::subject_of(id).is_none()
        };
        let Some((_, name)) = self.defaulted.resources.iter().find(is_mistaken) else {
            self.defaulted.checked_with = Some(components.len());
            return None;
        };
        let name = short_name(name);
        Some(format!(
            "a system takes `{name}` as a resource, with `Read` or `Write`, but it is a component, and \
             nothing has inserted such a resource. Take `ReadStorage<{name}>` or `WriteStorage<{name}>`. \
             If it is a resource too, insert it before the system is set up"
        ))
    }
}

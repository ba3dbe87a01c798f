//! Which group, if any, owns the order of each storage.

use shred::ResourceId;
use turnstile_dispatcher::internal::short_name;

/// Some storages, each with its component's name.
pub type Members = Vec<(ResourceId, &'static str)>;

/// No two share a storage.
#[derive(Default)]
pub(crate) struct Groups(Vec<Members>);

impl Groups {
    /// By their numbers.
    pub(crate) fn all(&self) -> &[Members] {
        &self.0
    }

    /// The number of the group of these members, or why there can be none.
    pub(crate) fn claim(&mut self, members: Members) -> Result<usize, String> {
        let shared = |group: &Members| group.iter().find(|it| members.contains(it)).map(|it| it.1);
        let mut groups = self.0.iter().enumerate();
        let Some((number, component)) = groups.find_map(|(n, group)| Some((n, shared(group)?)))
        else {
            self.0.push(members);
            return Ok(self.0.len() - 1);
        };
        let other = &self.0[number];
        if other.len() == members.len() && other.iter().all(|it| members.contains(it)) {
            return Ok(number);
        }
        let show =
            |group: &Members| Vec::from_iter(group.iter().map(|it| short_name(it.1))).join(", ");
        Err(format!(
            "the groups `({})` and `({})` both have `{}`, but its rows can lie in only one order. Keep \
             the group with the hotter loop, and use a join in place of the other",
            show(other),
            show(&members),
            short_name(component)
        ))
    }
}

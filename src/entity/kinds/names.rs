//! What kinds are called in a save, which another process has to match with its own.

use rustc_hash::FxHashMap;
use turnstile_dispatcher::internal::short_name;

use super::Kind;
use crate::world::registry::Members;

#[derive(Default)]
pub(in crate::entity) struct Names {
    /// By kind, the type names of its members. `None` while it is in `awaited`.
    members: Vec<Option<Vec<&'static str>>>,
    /// The kinds that a load has named, and that have not been met yet.
    awaited: FxHashMap<String, Kind>,
}

/// With paths, and without.
fn spellings(members: &[&str]) -> [String; 2] {
    [str::to_owned, short_name].map(|spell| {
        let mut names: Vec<_> = members.iter().copied().map(spell).collect();
        names.sort_unstable();
        names.join(" + ")
    })
}

impl Names {
    /// Numbers a set that is new to the world.
    pub(super) fn meet(&mut self, members: &Members) -> Kind {
        let members: Vec<_> = members.iter().map(|(_, name)| *name).collect();
        let names = (!self.awaited.is_empty()).then(|| spellings(&members));
        let awaited = names.into_iter().flatten().find_map(|name| self.awaited.remove(&name));
        let kind = awaited.unwrap_or_else(|| self.add());
        self.members[kind.0 as usize] = Some(members);
        kind
    }

    fn add(&mut self) -> Kind {
        self.members.push(None);
        Kind(self.members.len() as u32 - 1)
    }

    fn met(&self) -> impl Iterator<Item = (Kind, [String; 2])> {
        let kinds = (0..).map(Kind).zip(&self.members);
        kinds.filter_map(|(kind, members)| Some((kind, spellings(members.as_ref()?))))
    }

    /// By kind. A name has paths only where it would otherwise be another's too.
    pub(in crate::entity) fn list(&self) -> Vec<String> {
        let (met, mut namesakes) = (Vec::from_iter(self.met()), FxHashMap::<_, u32>::default());
        met.iter().for_each(|(_, [_, short])| *namesakes.entry(short).or_default() += 1);
        let mut names = vec![String::new(); self.members.len()];
        for (kind, [long, short]) in &met {
            names[kind.0 as usize].clone_from(if namesakes[short] > 1 { long } else { short });
        }
        self.awaited.iter().for_each(|(name, kind)| names[kind.0 as usize].clone_from(name));
        names
    }

    /// The kind of each name. One that has not been met gets its number now.
    pub(in crate::entity) fn resolve(&mut self, names: &[String]) -> Vec<Kind> {
        let met = self.met().flat_map(|(kind, names)| names.map(|name| (name, kind)));
        let met: FxHashMap<_, _> = met.collect();
        let resolve = |name: &String| {
            met.get(name).or(self.awaited.get(name)).copied().unwrap_or_else(|| {
                let kind = self.add();
                self.awaited.insert(name.clone(), kind);
                kind
            })
        };
        names.iter().map(resolve).collect()
    }
}

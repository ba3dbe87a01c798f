//! Who takes part in a case.

use crate::{
    Enter, Entry, Library,
    case::{Case, Metric},
    cases,
};

/// The crates that have entries.
pub struct Entrants {
    pub turnstile: Enter,
    /// The same entries, built against the release.
    pub released: Option<Enter>,
    pub peers: Enter,
}

impl Entrants {
    /// Builds and briefly runs each contestant of the cases whose names start so, for their checks.
    pub fn rehearse(&self, prefix: &str) {
        let mut cases = cases::all();
        cases.retain(|case| case.name.starts_with(prefix));
        assert!(!cases.is_empty(), "no case starts with `{prefix}`");
        for case in cases {
            let entries = self.of(&case);
            let has = |library: &_| entries.iter().any(|it| it.library == *library);
            assert!(case.goals.iter().all(|goal| has(&goal.ours)), "{}", case.name);
            // Some rivals enter only with a feature.
            assert!(case.goals.iter().flat_map(|goal| goal.rivals).any(has), "{}", case.name);
            for entry in entries {
                println!("{}: {}", case.name, entry.name);
                (entry.build)().run(2);
            }
        }
    }

    pub(super) fn of(&self, case: &Case) -> Vec<Entry> {
        let renamed = |entry: Entry, library, suffix| Entry {
            library,
            name: format!("{}@{suffix}", entry.name),
            build: entry.build,
        };
        let released = self.released.into_iter().flat_map(|enter| enter(case.work));
        let released = released.filter_map(|entry| {
            let library = entry.library.released()?;
            Some(renamed(entry, library, "released"))
        });
        let twins = (self.turnstile)(case.work)
            .into_iter()
            .filter(|entry| case.goals.iter().any(|goal| goal.ours == entry.library))
            .map(|entry| renamed(entry, Library::Twin, "twin"));

        let mut entries = (self.turnstile)(case.work);
        entries.extend(twins.chain(released).chain((self.peers)(case.work)));
        // A reference runs even where no row names it, for scale.
        entries
            .retain(|it| it.library == Library::Reference || case.needs(it.library, Metric::Time));
        entries
    }
}

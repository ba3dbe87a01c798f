//! Who takes part in a case.

use crate::{
    Enter, Entry, Library,
    case::{Case, Metric},
    cases,
};

/// The crates that have entries.
pub struct Entrants {
    pub turnstile: Enter,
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
        let twins = (self.turnstile)(case.work).into_iter().filter(|it| case.judges(it.library));
        let twins = twins.map(|it| Entry {
            library: Library::Twin,
            name: format!("{}@twin", it.name),
            ..it
        });
        let mut entries = (self.turnstile)(case.work);
        entries.extend(twins.chain((self.peers)(case.work)));
        // A reference runs even where no row names it, for scale.
        entries
            .retain(|it| it.library == Library::Reference || case.needs(it.library, Metric::Time));
        entries
    }
}

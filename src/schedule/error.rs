//! What can go wrong in building and running a schedule.

use std::{error::Error, fmt};

use crate::event::observe::ReactionError;

/// Why a schedule cannot be built. Its `Debug` form is its message, for `unwrap` and for `main`.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// Systems conflict, and nothing says which goes first.
    #[non_exhaustive]
    Ambiguous {
        /// Each such pair, up to 100.
        conflicts: Vec<Conflict>,
    },
    /// The declared orders contradict each other.
    #[non_exhaustive]
    Cycle {
        /// Each of these is to run before the next, and the last before the first.
        systems: Vec<String>,
    },
    /// An order contradicts the order of the stages.
    #[non_exhaustive]
    AcrossStages {
        /// What was declared to run first, and what second.
        systems: [String; 2],
        /// The names of their stages, of which the second is the earlier.
        stages: [String; 2],
    },
    /// Nothing in the schedule has this label.
    #[non_exhaustive]
    UnknownLabel {
        /// The label.
        label: String,
        /// What refers to it.
        used_by: String,
        /// The labels that there are.
        known: Vec<String>,
    },
    /// A system asks twice for data that it writes.
    #[non_exhaustive]
    SelfConflict {
        /// Names the system and the data, with a line for each such system.
        detail: String,
    },
    /// Two groups have a component in common, and are not the same.
    #[non_exhaustive]
    OverlappingGroups {
        /// Names the system, the groups and the component.
        detail: String,
    },
    /// A system takes a parameter that only an observer can.
    #[non_exhaustive]
    MisplacedObserver {
        /// The system's name.
        name: String,
    },
    /// The fixed step, or the cap on steps in a frame, is zero.
    ZeroTimestep,
    /// A plugin was added twice, and its [`is_same`](crate::Plugin::is_same) says that the two differ.
    #[non_exhaustive]
    DuplicatePlugin {
        /// Its name.
        name: String,
    },
    /// A stage of your own has no place, or two.
    #[non_exhaustive]
    MisplacedStage {
        /// Names the stage, and what is wrong.
        detail: String,
    },
}

pub(super) const MOST_CONFLICTS: usize = 100;

/// Two systems that need an order. See [`BuildError::Ambiguous`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// Their names.
    pub systems: [String; 2],
    /// The data that both use, and that one writes.
    pub data: Vec<String>,
    /// What to write, if a plugin has added one of them and not the other.
    pub remedy: Option<String>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([first, second], data) = (&self.systems, list(&self.data, ", "));
        if first == second && self.remedy.is_none() {
            return write!(
                f,
                "two systems called `{first}` conflict on {data}, and nothing says which goes first. \
                 If one was added twice, remove it. Otherwise name them with `.label`, and order them"
            );
        }
        let remedy = self.remedy.as_deref().unwrap_or(
            "Call `.in_order()` on a tuple that holds both, order them with `.before` or `.after`, \
             or allow the pair with `.ambiguous_with`",
        );
        write!(
            f,
            "`{first}` and `{second}` conflict on {data}, and nothing says which goes first. {remedy}"
        )
    }
}

fn list(names: &[String], separator: &str) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(separator)
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ambiguous { conflicts } => {
                f.write_str(&Vec::from_iter(conflicts.iter().map(Conflict::to_string)).join("\n"))?;
                if conflicts.len() == MOST_CONFLICTS {
                    f.write_str("\nThe list ends here, and there may be more")?;
                }
                Ok(())
            }
            Self::Cycle { systems } => write!(
                f,
                "the declared order has a cycle: {} -> {}. Remove one of these `before`, `after`, \
                 `in_order` or `chain` links, or the `order` that made it",
                list(systems, " -> "),
                list(&systems[..systems.len().min(1)], "")
            ),
            Self::AcrossStages { systems: [first, second], stages: [late, early] } => write!(
                f,
                "`{first}` is to run before `{second}`, but its stage {late} comes after \
                 {early}. Move one of them, or remove that order"
            ),
            Self::UnknownLabel { label, used_by, known } if known.contains(label) => write!(
                f,
                "`{used_by}` refers to `{label}`, but the label of that name has another type. Write \
                 a function or a derived label without quotes, and a string label with them"
            ),
            Self::UnknownLabel { label, used_by, known } => write!(
                f,
                "`{used_by}` refers to `{label}`, but nothing in the schedule has that label. Add \
                 it, or use one of {}. If it may be absent, wrap it in `if_present`",
                list(known, ", ")
            ),
            Self::SelfConflict { detail }
            | Self::OverlappingGroups { detail }
            | Self::MisplacedStage { detail } => f.write_str(detail),
            Self::DuplicatePlugin { name } => write!(
                f,
                "the plugin `{name}` is added twice, with settings that may differ, and one would be \
                 lost. Add it once, or let its `Plugin::is_same` compare them, or give each its own \
                 `Plugin::name`"
            ),
            Self::MisplacedObserver { name } => write!(
                f,
                "`{name}` takes a parameter of observers, and so has no place in a stage. Add it with \
                 `.on_setup(|world| world.observe({name}))`"
            ),
            Self::ZeroTimestep => f.write_str(
                "the fixed step or the cap on steps is zero, so the fixed stage could not keep time. \
                 Pass positive values to `with_fixed_step` and `with_max_fixed_steps`",
            ),
        }
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for BuildError {}

/// Why a frame did not go well.
#[non_exhaustive]
pub enum RunError {
    /// A system or an observer returned an error. The rest of the frame still ran.
    #[non_exhaustive]
    System {
        /// The system's name.
        name: String,
        /// Whether it is an observer, or runs when a state is entered or left.
        is_observer: bool,
        /// What it returned.
        source: Box<dyn Error + Send + Sync>,
        /// See [`others`](Self::others).
        others: Vec<RunError>,
    },
    /// A chain of observers did not end, and was stopped. The rest of the frame still ran.
    #[non_exhaustive]
    EndlessObservers {
        /// The names of those that kept it going, sorted.
        observers: Vec<String>,
        /// See [`others`](Self::others).
        others: Vec<RunError>,
    },
    /// Systems that have no order together created more entities than their shares of the free indices
    /// hold. They got them all and the frame ran to its end, but those handles may differ in another run.
    #[non_exhaustive]
    UnrepeatableHandles {
        /// The name of their stage.
        stage: String,
        /// See [`others`](Self::others).
        others: Vec<RunError>,
    },
    /// The schedule does not suit the world, and no system ran.
    #[non_exhaustive]
    Setup {
        /// Names the plugin or the type, and what to change.
        detail: String,
    },
    /// A shared world refused the frame.
    #[cfg(feature = "parallel")]
    Ticket(turnstile_dispatcher::TicketError),
}

impl RunError {
    /// The frame's further errors: those of systems in schedule order, and then those of observers. The
    /// message has a line for each.
    pub fn others(&self) -> &[Self] {
        match self {
            Self::System { others, .. }
            | Self::EndlessObservers { others, .. }
            | Self::UnrepeatableHandles { others, .. } => others,
            _ => &[],
        }
    }

    /// One error that holds the others, if there is any.
    pub(super) fn gather(
        failures: impl Iterator<Item = (String, Box<dyn Error + Send + Sync>)>,
        faults: Vec<ReactionError>,
    ) -> Result<(), Self> {
        let failed = |name, is_observer, source| Self::System {
            name,
            is_observer,
            source,
            others: Vec::new(),
        };
        let failures = failures.map(|(name, source)| failed(name, false, source));
        let mut errors = failures.chain(faults.into_iter().map(|fault| match fault {
            ReactionError::Failed { observer, source } => failed(observer, true, source),
            ReactionError::Unrepeatable { stage } => {
                Self::UnrepeatableHandles { stage, others: Vec::new() }
            }
            ReactionError::Endless { observers } => {
                Self::EndlessObservers { observers, others: Vec::new() }
            }
        }));
        let Some(mut first) = errors.next() else { return Ok(()) };
        if let Self::System { others, .. }
        | Self::EndlessObservers { others, .. }
        | Self::UnrepeatableHandles { others, .. } = &mut first
        {
            others.extend(errors);
        }
        Err(first)
    }
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System { name, is_observer, source, .. } => {
                let noun = if *is_observer { "observer" } else { "system" };
                write!(f, "{noun} `{name}` failed: {source}")
            }
            Self::UnrepeatableHandles { stage, .. } => {
                f.write_str(&ReactionError::explain_unrepeatable(stage))
            }
            Self::EndlessObservers { observers, .. } => {
                f.write_str(&ReactionError::explain_endless(observers))
            }
            Self::Setup { detail } => f.write_str(detail),
            #[cfg(feature = "parallel")]
            Self::Ticket(error) => error.fmt(f),
        }?;
        self.others().iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::System { source, .. } => Some(&**source),
            _ => None,
        }
    }
}

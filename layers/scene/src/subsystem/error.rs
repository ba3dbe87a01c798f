//! What goes wrong in registering, ordering and calling subsystems.

use std::{error::Error, fmt};

use turnstile_ecs::save::ValueError;

use super::Signature;

/// Why a subsystem was not registered, ordered or found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SubsystemError {
    /// One of the same type or name is registered already.
    #[non_exhaustive]
    Duplicate {
        /// The name of that one.
        name: &'static str,
    },
    /// None has this name.
    #[non_exhaustive]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The names that exist.
        known: Vec<&'static str>,
    },
    /// An order contradicts the earlier ones.
    #[non_exhaustive]
    Cycle {
        /// Each would run before the next, and the last before the first.
        names: Vec<&'static str>,
    },
}

/// Each item in backticks, with `separator` between them.
fn list(items: &[impl fmt::Display], separator: &str) -> String {
    let quoted: Vec<_> = items.iter().map(|item| format!("`{item}`")).collect();
    if quoted.is_empty() { "none".into() } else { quoted.join(separator) }
}

impl fmt::Display for SubsystemError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Duplicate { name } => write!(
                f,
                "subsystem `{name}` is registered already. Each needs a type and a name of its own"
            ),
            Self::Unknown { name, known } => {
                write!(f, "there is no subsystem `{name}`. Registered: {}", list(known, ", "))
            }
            Self::Cycle { names } => {
                let round: Vec<_> = names.iter().chain(names.first()).collect();
                write!(f, "these orders of subsystems form a cycle: {}", list(&round, " before "))
            }
        }
    }
}

impl Error for SubsystemError {}

/// Why a call by name failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum MethodError {
    /// The subsystem was not found.
    Subsystem(SubsystemError),
    /// It has no marked method of this name.
    #[non_exhaustive]
    UnknownMethod {
        /// The subsystem's name.
        subsystem: &'static str,
        /// The name that was asked for.
        name: String,
        /// The methods that it has.
        known: Vec<Signature>,
    },
    /// There were too few arguments, or too many.
    #[non_exhaustive]
    ArgumentCount {
        /// The method.
        method: Signature,
        /// How many there were.
        given: usize,
    },
    /// An argument does not fit its parameter's type.
    #[non_exhaustive]
    Argument {
        /// The method.
        method: Signature,
        /// The parameter's name.
        parameter: &'static str,
        /// What does not fit.
        source: ValueError,
    },
    /// The method ran, and returned an error.
    #[non_exhaustive]
    Failed {
        /// The method.
        method: Signature,
        /// What it returned.
        source: Box<dyn Error + Send + Sync>,
    },
    /// The method ran, and its result could not be made a value.
    #[non_exhaustive]
    Result {
        /// The method.
        method: Signature,
        /// The reason.
        source: ValueError,
    },
}

impl fmt::Display for MethodError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subsystem(error) => error.fmt(f),
            Self::UnknownMethod { subsystem, name, known } => {
                write!(
                    f,
                    "subsystem `{subsystem}` has no method `{name}`. It has {}",
                    list(known, ", ")
                )
            }
            Self::ArgumentCount { method, given } => {
                let count = method.parameters.len();
                let plural = if count == 1 { "" } else { "s" };
                write!(f, "`{method}` takes {count} argument{plural}, and got {given}")
            }
            Self::Argument { method, parameter, source } => {
                write!(f, "argument `{parameter}` of `{method}` does not fit: {source}")
            }
            Self::Failed { method, source } => write!(f, "`{method}` failed: {source}"),
            Self::Result { method, source } => {
                write!(f, "`{method}` ran, but its result cannot be made a value: {source}")
            }
        }
    }
}

impl Error for MethodError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Argument { source, .. } | Self::Result { source, .. } => Some(source),
            Self::Failed { source, .. } => Some(&**source),
            _ => None,
        }
    }
}

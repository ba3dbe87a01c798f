//! Why one step waits for another.

use std::fmt;

/// A reason why one system waits for another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Both use this data, and one writes it.
    Data(String),
    /// Both push to this queue, such as `LazyUpdate`, which keeps their order.
    Queue(String),
    /// One of them cannot list its data.
    WholeWorld,
    /// A dependency, `before`, `after` or `chain` says so.
    Declared,
    /// A barrier, or the end of a stage, lies between them.
    Barrier,
    /// The first decides whether the second runs.
    Condition,
    /// One of them is an exclusive step.
    Commands,
    /// The first runs alone, on the calling thread.
    CallingThread,
    /// They take entity handles from one share, since the stage has more than eight unordered
    /// systems with `Commands`.
    Handles,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Data(name) => name,
            Self::Queue(name) => return write!(f, "order of {name}"),
            Self::WholeWorld => "whole world",
            Self::Declared => "declared order",
            Self::Barrier => "barrier",
            Self::Condition => "run condition",
            Self::Commands => "commands",
            Self::CallingThread => "calling thread",
            Self::Handles => "entity handles",
        })
    }
}

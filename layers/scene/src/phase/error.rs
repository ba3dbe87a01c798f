//! What goes wrong in building a driver, and in a frame.

use std::{error::Error, fmt};

use turnstile_ecs::{RunError, schedule::BuildError, snapshot::ReplayError};

use super::Phase;

/// A phase's schedule was refused.
#[non_exhaustive]
pub struct DriverError {
    /// The phase.
    pub phase: Phase,
    /// The reason.
    pub source: Box<BuildError>,
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in the {} phase: {}", self.phase, self.source)
    }
}

impl Error for DriverError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.source)
    }
}

/// The first failure of a frame. The rest of the frame still ran, and [`others`](Self::others) has its failures.
#[non_exhaustive]
pub enum FrameError {
    /// A system or an observer failed.
    #[non_exhaustive]
    Schedule {
        /// When.
        phase: Phase,
        /// Which, and why.
        source: RunError,
        /// The frame's later failures.
        others: Vec<FrameError>,
    },
    /// A subsystem's hook failed.
    #[non_exhaustive]
    Subsystem {
        /// When.
        phase: Phase,
        /// The subsystem's name.
        name: &'static str,
        /// What it returned.
        source: Box<dyn Error + Send + Sync>,
        /// The frame's later failures.
        others: Vec<FrameError>,
    },
    /// [`Scene::check_replay`](crate::Scene::check_replay) found a difference, or could not rewind.
    Replay(ReplayError),
}

impl FrameError {
    /// The frame's later failures, in order. The message has a line for each.
    pub fn others(&self) -> &[Self] {
        match self {
            Self::Schedule { others, .. } | Self::Subsystem { others, .. } => others,
            Self::Replay(_) => &[],
        }
    }

    /// The first of these, which holds the others.
    pub(super) fn gather(errors: Vec<Self>) -> Result<(), Self> {
        let mut errors = errors.into_iter();
        let Some(mut first) = errors.next() else { return Ok(()) };
        if let Self::Schedule { others, .. } | Self::Subsystem { others, .. } = &mut first {
            others.extend(errors);
        }
        Err(first)
    }
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for FrameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for FrameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Schedule { phase, source, .. } => write!(f, "in the {phase} phase: {source}"),
            Self::Subsystem { phase, name, source, .. } => {
                write!(f, "in the {phase} phase: subsystem `{name}` failed: {source}")
            }
            Self::Replay(error) => error.fmt(f),
        }?;
        self.others().iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl Error for FrameError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Schedule { source, .. } => Some(source),
            Self::Subsystem { source, .. } => Some(&**source),
            Self::Replay(_) => None,
        }
    }
}

//! How a method is listed.

use std::fmt;

/// A method that can be called by name. It displays as `audio.play(sound, volume)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// Its subsystem's name.
    pub subsystem: &'static str,
    /// Its own name.
    pub name: &'static str,
    /// The names of what a caller passes. The world is not among them.
    pub parameters: &'static [&'static str],
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}({})", self.subsystem, self.name, self.parameters.join(", "))
    }
}

//! What can go wrong.

use std::{error::Error, fmt};

use crate::key::Key;

/// Why the GPU layer did not do something.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuError {
    /// Something would pass one of the device's limits.
    #[non_exhaustive]
    Limit {
        /// The buffer, the texture array or the pass.
        subject: String,
        /// What it needs, in the limit's unit.
        size: u64,
        /// What the device allows.
        limit: u64,
        /// The field of [`wgpu::Limits`].
        limit_name: &'static str,
    },
    /// The device has no memory left.
    #[non_exhaustive]
    OutOfMemory {
        /// The buffer or the texture array.
        subject: String,
        /// The bytes that were asked for.
        size: u64,
        /// The most that the device allows for one buffer.
        limit: u64,
    },
    /// Something needs features that the device was not requested with.
    #[non_exhaustive]
    MissingFeatures {
        /// What needs them.
        subject: String,
        /// Those that are missing.
        features: wgpu::Features,
    },
    /// The device was lost or destroyed.
    DeviceLost,
    /// The registry has nothing of the right kind under a key.
    #[non_exhaustive]
    UnknownKey {
        /// The key.
        key: Key,
        /// What it has of that kind.
        known: Vec<Key>,
    },
    /// The data or the handle was bad. Nothing has changed.
    #[non_exhaustive]
    Refused {
        /// The asset or the buffer, by its name.
        subject: String,
        /// What is wrong, and the remedy.
        reason: String,
    },
    /// The GPU does not hold what a store's source does.
    #[non_exhaustive]
    Differs {
        /// Where.
        key: Key,
        /// The first byte that differs.
        offset: u64,
    },
    /// The driver or wgpu failed in some other way.
    #[non_exhaustive]
    Backend {
        /// What was being worked on.
        subject: String,
        /// wgpu's words.
        message: String,
    },
}

impl GpuError {
    pub(crate) fn refused(subject: impl fmt::Display, reason: impl Into<String>) -> Self {
        Self::Refused { subject: subject.to_string(), reason: reason.into() }
    }

    /// Fails if `size` is above `limit`.
    pub(crate) fn check_limit(
        subject: &dyn fmt::Display,
        size: u64,
        (limit_name, limit): (&'static str, u64),
    ) -> Result<(), Self> {
        match size <= limit {
            true => Ok(()),
            false => Err(Self::Limit { subject: subject.to_string(), size, limit, limit_name }),
        }
    }
}

/// The message, with its remedy, since this is what `main` and `unwrap` print.
impl fmt::Debug for GpuError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for GpuError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit { subject, size, limit, limit_name } => write!(
                f,
                "for {subject}, `{limit_name}` must be {size}, but the device's is {limit}. \
                 Request a device with a higher limit, or keep less there"
            ),
            Self::OutOfMemory { subject, size, limit } => write!(
                f,
                "the device has no memory for {size} bytes of {subject}, though its limit for a \
                 buffer is {limit}. Free some memory, and try again"
            ),
            Self::MissingFeatures { subject, features } => {
                write!(f, "{subject} needs {features}. Request a device with that feature")
            }
            Self::DeviceLost => {
                f.write_str("the device is lost. Request a new one, and pass it to `Gpu::rebuild`")
            }
            Self::UnknownKey { key, known } => {
                write!(f, "the registry lacks {key}. {}", key.origin())?;
                let known = Vec::from_iter(known.iter().map(Key::to_string)).join(", ");
                if known.is_empty() { Ok(()) } else { write!(f, ". It has: {known}") }
            }
            Self::Refused { subject, reason } => write!(f, "{subject} is refused: {reason}"),
            Self::Differs { key, offset } => write!(
                f,
                "the GPU's copy of {key} differs from its source at byte {offset}. \
                 Send it again with `Gpu::repair`, and see that no shader writes there"
            ),
            Self::Backend { subject, message } => write!(
                f,
                "wgpu failed on {subject}: {message}. Try `Gpu::rebuild` with a new device"
            ),
        }
    }
}

impl Error for GpuError {}

/// Refuses `subject` unless something holds.
macro_rules! require {
    ($holds:expr, $subject:expr, $($reason:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::GpuError::refused($subject, format!($($reason)*)));
        }
    };
}
pub(crate) use require;

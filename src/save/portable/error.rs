//! What goes wrong with a dynamic value, and where.

use std::fmt::{self, Display};

/// Why a [`Value`](super::Value) could not be made, converted or reached into.
///
/// ```
/// # use turnstile_ecs::Value;
/// let error = Value::from(vec![1, 300]).to::<Vec<u8>>().unwrap_err();
/// assert_eq!(error.to_string(), "at `1`: invalid value: integer `300`, expected u8");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    path: String,
    cause: String,
}

impl ValueError {
    /// The path of the part at fault. It is empty for the whole value.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        let text = cause.to_string();
        // erased-serde passes an error on as its text, at each level.
        let located = text.strip_prefix("at `").and_then(|rest| rest.split_once("`: "));
        let (path, cause) = located.unwrap_or(("", &text));
        Self(Box::new(Details { path: path.into(), cause: cause.into() }))
    }

    /// Puts `step` at the start of the path.
    #[cold]
    pub(crate) fn within(mut self, step: impl Display) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{step}{dot}{}", self.0.path);
        self
    }
}

impl Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Details { path, cause } if path.is_empty() => f.write_str(cause),
            Details { path, cause } => write!(f, "at `{path}`: {cause}"),
        }
    }
}

impl std::error::Error for ValueError {}

impl serde::ser::Error for ValueError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for ValueError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

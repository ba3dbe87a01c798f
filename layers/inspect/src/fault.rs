//! Why a call failed, as JSON-RPC reports it.

use std::{
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde::Serialize;
use turnstile_ecs::{ReflectError, save::ValueError, snapshot::SnapshotError};

use crate::{RecordingError, target::Handle};

pub(crate) type Outcome<T> = Result<T, Fault>;

#[derive(Clone, Copy)]
pub(crate) enum Code {
    NotJson = -32700,
    BadRequest = -32600,
    NoSuchMethod = -32601,
    BadParams = -32602,
    Panicked = -32603,
    /// There is no such entity, type or value, or the value does not suit.
    Refused = 1,
    /// The history lacks the frame, or cannot replay it.
    NoPast = 2,
    /// The game is not answering, or has too many calls to answer.
    Busy = 3,
}

#[derive(Debug, Serialize)]
pub(crate) struct Fault {
    code: i32,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Detail>,
}

/// What is wrong with a value, without saying whose it is.
#[derive(Debug, Serialize)]
struct Detail {
    cause: String,
}

impl Code {
    pub(crate) fn because(self, message: impl Display) -> Fault {
        Fault { code: self as i32, message: message.to_string(), data: None }
    }
}

impl From<ReflectError> for Fault {
    fn from(error: ReflectError) -> Self {
        // A client knows handles as text, and calls methods of the protocol.
        match error {
            ReflectError::BadValue { entity, name, cause, .. } => {
                let owner = entity.map_or(String::new(), |it| format!(" of {}", Handle(it)));
                let fault = Code::Refused.because(format!("`{name}`{owner}: {cause}"));
                Self { data: Some(Detail { cause: cause.to_string() }), ..fault }
            }
            ReflectError::Absent { entity: Some(entity), name, .. } => {
                Code::Refused.because(format!("the entity {} has no `{name}`", Handle(entity)))
            }
            error => Code::Refused.because(error),
        }
    }
}

impl From<ValueError> for Fault {
    fn from(error: ValueError) -> Self {
        Code::Refused.because(error)
    }
}

impl From<SnapshotError> for Fault {
    fn from(error: SnapshotError) -> Self {
        Code::NoPast.because(error)
    }
}

impl From<RecordingError> for Fault {
    fn from(error: RecordingError) -> Self {
        Code::Refused.because(error)
    }
}

/// A call runs the game's serde, hooks and systems, any of which may panic.
pub(crate) fn catching<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Err(Code::Panicked.because(format!("the call panicked: {}", text.unwrap_or("no message"))))
    })
}

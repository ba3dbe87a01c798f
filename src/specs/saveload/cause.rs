//! Getting the cause of a failure to the user, in formats whose errors hold no text.
//!
//! A save or a load must return the format's own error type, and postcard's is a plain enum. The
//! text then goes to the log. Each function takes the `custom` of `ser::Error` or `de::Error`.

use std::fmt::Display;

/// Makes an error of `message`, and logs the message if the error does not show all of it.
#[cold]
pub(super) fn tell<E: Display>(custom: fn(String) -> E, message: String) -> E {
    let error = custom(message.clone());
    if !error.to_string().contains(&message) {
        log::error!("{message}");
    }
    error
}

/// Whether all custom errors of this format read the same.
pub(super) fn drops_text<E: Display>(custom: fn(&'static str) -> E) -> bool {
    is_custom(custom, &custom("text"))
}

/// Whether `error` reads like a custom error without its text.
pub(super) fn is_custom<E: Display>(custom: fn(&'static str) -> E, error: &E) -> bool {
    error.to_string() == custom("").to_string()
}

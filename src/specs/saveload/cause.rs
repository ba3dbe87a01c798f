//! Getting the cause of a failure to the user, in formats whose errors hold no text.
//!
//! A save or a load must return the format's own error type, and postcard's is a plain enum. The
//! text then goes to the log. Each function takes the `custom` of `ser::Error` or `de::Error`.

use std::fmt::Display;

use serde::{Serialize, de::value::Error};

use crate::walk::{Done, Form, Name, Walker, walk};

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

/// Why `value` cannot be serialized in any format. Only its own `Serialize` impls can cause that.
pub(super) fn own_fault(value: &impl Serialize, is_human_readable: bool) -> Option<String> {
    walk(&mut DryRun { is_human_readable }, value).err().map(|error| error.to_string())
}

struct DryRun {
    is_human_readable: bool,
}

impl Walker for DryRun {
    type Open = ();

    fn scalar(&mut self, _: Form, _: u128) -> Done {
        Ok(())
    }

    fn bytes(&mut self, _: Form, _: &[u8]) -> Done {
        Ok(())
    }

    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        content.map_or(Ok(()), |content| walk(self, content))
    }

    fn variant(&mut self, _: u32, _: Name) -> Result<&mut Self, Error> {
        Ok(self)
    }

    fn open(&mut self, _: Form) -> Done {
        Ok(())
    }

    fn part<T: Serialize + ?Sized>(&mut self, (): &mut (), _: Name, part: &T) -> Done {
        walk(self, part)
    }

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }
}

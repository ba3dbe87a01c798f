//! Where each field of a value ends in its plain form.

use serde::{Serialize, de::value::Error};

use crate::walk::{Done, Form, Name, Walker, walk};

/// Counts the bytes that postcard writes.
pub(super) struct Ends<'a> {
    ends: &'a mut Vec<usize>,
    at: usize,
    latest: usize,
    /// Whether this lies in something whose parts differ from value to value.
    is_in_field: bool,
}

impl<'a> Ends<'a> {
    /// The value's bytes begin at `start`.
    pub(super) fn new(ends: &'a mut Vec<usize>, start: usize) -> Self {
        Self { ends, at: start, latest: start, is_in_field: false }
    }

    #[inline]
    fn count_number(&mut self, number: u128) {
        self.at += (u128::BITS - (number | 1).leading_zeros()).div_ceil(7) as usize;
    }
}

impl Walker for Ends<'_> {
    /// Whether its parts are fields.
    type Open = bool;

    #[inline]
    fn scalar(&mut self, form: Form, bits: u128) -> Done {
        match form {
            Form::Unit | Form::UnitStruct => {}
            Form::Bool | Form::U8 | Form::I8 => self.at += 1,
            Form::F32 => self.at += 4,
            Form::F64 => self.at += 8,
            Form::Char => self.at += 1 + char::from_u32(bits as u32).map_or(0, char::len_utf8),
            Form::I16 | Form::I32 | Form::I64 | Form::I128 => {
                self.count_number(bits << 1 ^ (bits.cast_signed() >> 127).cast_unsigned());
            }
            _ => self.count_number(bits),
        }
        Ok(())
    }

    fn bytes(&mut self, _: Form, bytes: &[u8]) -> Done {
        self.count_number(bytes.len() as u128);
        self.at += bytes.len();
        Ok(())
    }

    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        (self.at, self.is_in_field) = (self.at + 1, true);
        content.map_or(Ok(()), |content| walk(self, content))
    }

    fn variant(&mut self, number: u32, _: Name) -> Result<&mut Self, Error> {
        self.count_number(number.into());
        self.is_in_field = true;
        Ok(self)
    }

    #[inline]
    fn open(&mut self, form: Form, len: Option<usize>) -> Result<bool, Error> {
        if let Some(len) = len {
            self.count_number(len as u128);
        }
        Ok(!self.is_in_field && matches!(form, Form::Tuple | Form::Struct))
    }

    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, is_field: &mut bool, _: Name, part: &T) -> Done {
        self.is_in_field = !*is_field;
        walk(self, part)?;
        if *is_field && self.at > self.latest {
            self.latest = self.at;
            self.ends.push(self.at);
        }
        Ok(())
    }
}

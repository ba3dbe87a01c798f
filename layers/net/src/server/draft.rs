//! Records before they are put in a packet.

use crate::wire::{
    put_number,
    record::{Form, code_of},
};

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub shape: &'a [u8],
    pub body: &'a [u8],
    /// The number of each value's type, and its length.
    pub sizes: &'a [(u32, u32)],
}

impl Record<'_> {
    /// With its row, and the start of a section.
    #[inline]
    pub fn most_bytes(&self) -> usize {
        5 + self.shape.len() + self.body.len()
    }
}

/// Holds one record, or many end to end.
#[derive(Default)]
pub(super) struct Draft {
    pub shape: Vec<u8>,
    pub body: Vec<u8>,
    pub sizes: Vec<(u32, u32)>,
}

/// A place in each part of a [`Draft`].
#[derive(Clone, Copy, Default)]
pub(super) struct Place([usize; 3]);

impl Draft {
    #[inline]
    pub fn end(&self) -> Place {
        Place([self.shape.len(), self.body.len(), self.sizes.len()])
    }

    #[inline]
    pub fn truncate(&mut self, Place([shape, body, sizes]): Place) {
        self.shape.truncate(shape);
        self.body.truncate(body);
        self.sizes.truncate(sizes);
    }

    /// Names a type, whose value or patch is the body from `start` on.
    #[inline]
    pub fn close_value(&mut self, number: usize, form: Form, start: usize) {
        put_number(&mut self.shape, code_of(number, form));
        self.sizes.push((number as u32, (self.body.len() - start) as u32));
    }

    #[inline]
    pub fn between(&self, Place(start): Place, Place(end): Place) -> Record<'_> {
        Record {
            shape: &self.shape[start[0]..end[0]],
            body: &self.body[start[1]..end[1]],
            sizes: &self.sizes[start[2]..end[2]],
        }
    }
}

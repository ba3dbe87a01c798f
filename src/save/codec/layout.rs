//! The names and the kinds that postcard leaves out, kept once for many values.
//!
//! It is traced from the values as they are written, so it has only the variants that they use. With
//! it, the bytes can be read without their type, and so into a later version of that type.

use std::borrow::Cow;

use serde::{
    Serialize,
    de::{Error as _, value::Error},
};

use crate::{
    save::portable::hash_of_name,
    walk::{Done, Form, Name, Walker, walk},
};

/// As deep as a [`Guard`](super::Guard) reads, which counts a variant and its data as one.
const MAX_DEPTH: usize = 512;

/// What lies at one place in each of the values.
#[derive(Default)]
pub(crate) struct Layout {
    pub(super) form: Form,
    /// Of a field or a variant.
    pub(super) name: Cow<'static, str>,
    /// Of a variant.
    pub(super) number: u32,
    /// The content, the items, the keys and the values, the fields, or the variants by number.
    pub(super) parts: Vec<Layout>,
}

/// A layout in a file is these in preorder: the form, the name, the number, and how many parts.
pub(crate) type Row = (Form, String, u32, u32);

#[cold]
fn uneven() -> Error {
    Error::custom("the values differ in layout")
}

impl Layout {
    #[inline]
    fn be(&mut self, form: Form) -> Done {
        if self.form == form { Ok(()) } else { self.settle(form) }
    }

    #[cold]
    fn settle(&mut self, form: Form) -> Done {
        if self.form != Form::Unknown {
            return Err(uneven());
        }
        self.form = form;
        let parts = match form {
            Form::Option | Form::List | Form::Set => 1,
            Form::Map => 2,
            _ => 0,
        };
        self.parts.resize_with(parts, Self::default);
        Ok(())
    }

    #[cold]
    fn add(&mut self, position: usize, number: u32, name: Name) {
        self.parts.insert(position, Self { name: name.into(), number, ..Self::default() });
    }

    #[inline]
    fn part_named(&mut self, position: usize, name: Name) -> Result<&mut Self, Error> {
        // Not `==`: glibc's `memcmp` takes hundreds of cycles over the dangling address of an empty name.
        let is_it = |part: &&mut Self| part.name.bytes().eq(name.bytes());
        self.parts.get_mut(position).filter(is_it).ok_or_else(uneven)
    }

    fn list(&self, rows: &mut Vec<Row>) {
        rows.push((self.form, self.name.to_string(), self.number, self.parts.len() as u32));
        self.parts.iter().for_each(|part| part.list(rows));
    }

    pub(crate) fn of_rows(rows: Vec<Row>) -> Result<Self, String> {
        fn take(rows: &mut impl Iterator<Item = Row>, depth: usize) -> Option<Layout> {
            let (form, name, number, count) = rows.next().filter(|_| depth < MAX_DEPTH)?;
            let parts = (0..count).map(|_| take(rows, depth + 1)).collect::<Option<_>>()?;
            Some(Layout { form, name: name.into(), number, parts })
        }
        take(&mut rows.into_iter(), 0).ok_or_else(|| "its layout is broken".into())
    }
}

impl Walker for Layout {
    /// How many parts have come, and whether this is the first value to get here.
    type Open = (usize, bool);

    fn scalar(&mut self, form: Form, _: u128) -> Done {
        self.be(form)
    }

    fn bytes(&mut self, form: Form, _: &[u8]) -> Done {
        self.be(form)
    }

    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        self.be(Form::Option)?;
        content.map_or(Ok(()), |content| walk(&mut self.parts[0], content))
    }

    fn variant(&mut self, number: u32, name: Name) -> Result<&mut Self, Error> {
        self.be(Form::Enum)?;
        let found = self.parts.binary_search_by_key(&number, |part| part.number);
        let position = found.unwrap_or_else(|position| {
            self.add(position, number, name);
            position
        });
        self.part_named(position, name)
    }

    fn open(&mut self, form: Form) -> Result<(usize, bool), Error> {
        let is_first = self.form == Form::Unknown;
        self.be(form).map(|()| (0, is_first))
    }

    fn part<T: Serialize + ?Sized>(&mut self, open: &mut Self::Open, name: Name, part: &T) -> Done {
        let (count, is_first) = *open;
        open.0 += 1;
        let position = match self.form {
            Form::List | Form::Set => 0,
            Form::Map => count % 2,
            _ if is_first => {
                self.add(count, 0, name);
                count
            }
            _ => count,
        };
        walk(self.part_named(position, name)?, part)
    }

    fn skipped(&mut self) -> Done {
        Err(uneven())
    }

    fn close(&mut self, (count, _): Self::Open) -> Done {
        let is_short = matches!(self.form, Form::Tuple | Form::Struct) && count < self.parts.len();
        if is_short { Err(uneven()) } else { Ok(()) }
    }
}

/// Finds the one layout of many values.
pub(crate) struct Tracer {
    layout: Layout,
    /// Some of those that have been traced, each at the place that its highest bits give.
    traced: [Outline; 64],
}

impl Tracer {
    pub(crate) fn new() -> Self {
        Self { layout: Layout::default(), traced: [Outline(0); 64] }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, value: &impl Serialize) -> Done {
        let mut outline = Outline(0);
        walk(&mut outline, value)?;
        let known = &mut self.traced[(outline.0 >> 58) as usize];
        if std::mem::replace(known, outline) == outline { Ok(()) } else { self.trace(value) }
    }

    #[inline(never)]
    fn trace(&mut self, value: &impl Serialize) -> Done {
        walk(&mut self.layout, value)
    }

    pub(crate) fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        self.layout.list(&mut rows);
        rows
    }
}

/// A hash of one value's layout. For a plain struct it is a constant, so only the first is traced.
#[derive(Clone, Copy, PartialEq)]
struct Outline(u64);

impl Outline {
    #[inline(always)]
    fn note(&mut self, choice: u64) -> Done {
        self.0 =
            (self.0.rotate_left(23) ^ choice).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Ok(())
    }

    #[inline(always)]
    fn note_name(&mut self, name: Name) -> Done {
        self.note(hash_of_name(name.bytes()))
    }
}

impl Walker for Outline {
    type Open = ();

    #[inline(always)]
    fn scalar(&mut self, form: Form, _: u128) -> Done {
        self.note(form as u64)
    }

    #[inline(always)]
    fn bytes(&mut self, form: Form, _: &[u8]) -> Done {
        self.note(form as u64)
    }

    #[inline(always)]
    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        self.note(Form::Option as u64 | u64::from(content.is_some()) << 8)?;
        content.map_or(Ok(()), |content| walk(self, content))
    }

    #[inline(always)]
    fn variant(&mut self, number: u32, name: Name) -> Result<&mut Self, Error> {
        self.note(number.into())?;
        self.note_name(name).map(|()| self)
    }

    #[inline(always)]
    fn open(&mut self, form: Form) -> Done {
        self.note(form as u64)
    }

    #[inline(always)]
    fn part<T: Serialize + ?Sized>(&mut self, (): &mut (), name: Name, part: &T) -> Done {
        self.note_name(name)?;
        walk(self, part)
    }

    fn skipped(&mut self) -> Done {
        Err(uneven())
    }

    #[inline(always)]
    fn close(&mut self, (): ()) -> Done {
        self.note(Form::Unknown as u64)
    }
}

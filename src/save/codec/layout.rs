//! The names and the kinds that postcard leaves out, kept once for many values.
//!
//! It is traced from the values as they are written, so it has only the variants that they use. With
//! it, the bytes can be read without their type, and so into a later version of that type.

use std::borrow::Cow;

use serde::{
    Deserialize, Serialize,
    de::{Error as _, value::Error},
};

use super::{Budget, LEAST_ITEM_SIZE};
use crate::{
    save::portable::Value,
    walk::{Done, Form, Name, Walker, walk},
};

/// As deep as a [`Guard`](super::Guard) reads, which counts a variant and its data as one.
const MAX_DEPTH: usize = 512;

/// What lies at one place in each of the values.
#[derive(Default)]
pub(crate) struct Layout {
    form: Form,
    /// Of a field or a variant.
    name: Cow<'static, str>,
    /// Of a variant.
    number: u32,
    /// The content, the items, the keys and the values, the fields, or the variants by number.
    parts: Vec<Layout>,
}

/// A layout in a file is these in preorder: the form, the name, the number, and how many parts.
pub(crate) type Row = (Form, String, u32, u32);

#[cold]
fn uneven() -> Error {
    Error::custom("the values differ in layout")
}

impl Layout {
    #[inline(always)]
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

    #[inline(always)]
    fn part_named(&mut self, position: usize, name: Name) -> Result<&mut Self, Error> {
        self.parts.get_mut(position).filter(|part| part.name == name).ok_or_else(uneven)
    }

    pub(crate) fn list(&self, rows: &mut Vec<Row>) {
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

    #[inline(always)]
    fn scalar(&mut self, form: Form, _: u128) -> Done {
        self.be(form)
    }

    #[inline(always)]
    fn bytes(&mut self, form: Form, _: &[u8]) -> Done {
        self.be(form)
    }

    #[inline]
    fn option<T: Serialize + ?Sized>(&mut self, content: Option<&T>) -> Done {
        self.be(Form::Option)?;
        content.map_or(Ok(()), |content| walk(&mut self.parts[0], content))
    }

    #[inline]
    fn variant(&mut self, number: u32, name: Name) -> Result<&mut Self, Error> {
        self.be(Form::Enum)?;
        let found = self.parts.binary_search_by_key(&number, |part| part.number);
        let position = found.unwrap_or_else(|position| {
            self.add(position, number, name);
            position
        });
        self.part_named(position, name)
    }

    #[inline(always)]
    fn open(&mut self, form: Form) -> Result<(usize, bool), Error> {
        let is_first = self.form == Form::Unknown;
        self.be(form).map(|()| (0, is_first))
    }

    #[inline(always)]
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

    #[inline(always)]
    fn close(&mut self, (count, _): Self::Open) -> Done {
        let is_short = matches!(self.form, Form::Tuple | Form::Struct) && count < self.parts.len();
        if is_short { Err(uneven()) } else { Ok(()) }
    }
}

/// Turns bytes into values, by a layout that may be hostile.
pub(crate) struct Interpreter<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) budget: &'a Budget,
    /// The work that no byte has paid for. It is not to be refunded with the values' memory.
    pub(crate) unpaid: usize,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn value(&mut self, layout: &Layout) -> Result<Value, String> {
        /// Copying a name of this length is no work to speak of.
        const SHORT_NAME: usize = 64;
        if !self.budget.spend(1, 2 * size_of::<Value>() + layout.name.len()) {
            return Err("the value is too large".into());
        }
        let before = self.bytes.len();
        let value = match (layout.form, &layout.parts[..]) {
            (Form::Option, [content]) => match self.take()? {
                true => Some(self.value(content)?).into(),
                false => Value::Unit,
            },
            (Form::List | Form::Set, [item]) => {
                let items = (0..self.take::<u64>()?).map(|_| self.value(item));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            (Form::Map, [key, item]) => {
                let entries = 0..self.take::<u64>()?;
                let entries = entries.map(|_| Ok((self.value(key)?, self.value(item)?)));
                entries.collect::<Result<_, String>>()?
            }
            (Form::Tuple, parts) => {
                Value::List(parts.iter().map(|it| self.value(it)).collect::<Result<_, _>>()?)
            }
            (Form::Struct, fields) => {
                let fields = fields.iter().map(|it| Ok((&*it.name, self.value(it)?)));
                fields.collect::<Result<_, String>>()?
            }
            (Form::Enum, variants) => {
                let found = variants.binary_search_by_key(&self.take()?, |it| it.number);
                let variant = &variants[found.map_err(|_| "its layout lacks a variant")?];
                Value::Variant(variant.name.to_string(), self.value(variant)?.into())
            }
            (form, _) => self.scalar(form)?,
        };
        let was_free = self.bytes.len() == before;
        self.unpaid += layout.name.len().saturating_sub(SHORT_NAME);
        self.unpaid += usize::from(was_free) * LEAST_ITEM_SIZE;
        Ok(value)
    }

    /// Apart from [`value`](Self::value), to keep the frames of the recursion small.
    fn scalar(&mut self, form: Form) -> Result<Value, String> {
        Ok(match form {
            Form::Unit | Form::UnitStruct => Value::Unit,
            Form::Bool => self.take::<bool>()?.into(),
            Form::U8 => self.take::<u8>()?.into(),
            Form::I8 => self.take::<i8>()?.into(),
            // postcard writes all wider integers alike.
            Form::U16 | Form::U32 | Form::U64 | Form::U128 => {
                Value::of(&self.take::<u128>()?).map_err(|error| error.to_string())?
            }
            Form::I16 | Form::I32 | Form::I64 | Form::I128 => self.take::<i128>()?.into(),
            Form::F32 => self.take::<f32>()?.into(),
            Form::F64 => self.take::<f64>()?.into(),
            Form::Char | Form::Text => self.take::<&str>()?.into(),
            Form::Bytes => Value::Bytes(self.take::<&[u8]>()?.into()),
            _ => return Err("its layout is broken".into()),
        })
    }

    fn take<T: Deserialize<'a>>(&mut self) -> Result<T, String> {
        let value;
        (value, self.bytes) = postcard::take_from_bytes(self.bytes).map_err(|it| it.to_string())?;
        Ok(value)
    }
}

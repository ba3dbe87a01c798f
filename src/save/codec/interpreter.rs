//! Reading plain values without their type.

use serde::Deserialize;

use super::{Budget, LEAST_ITEM_SIZE, Layout};
use crate::{save::portable::Value, walk::Form};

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

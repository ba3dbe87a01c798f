//! Groups: densely stored components whose shared entities are kept packed, like a table's.

mod member;
mod param;
mod rows;
mod table;
mod tuples;

pub(crate) use self::table::{set_order, with_order};
pub use self::{param::Group, tuples::Groupable};

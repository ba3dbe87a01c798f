//! Groups: densely stored components whose shared entities are kept packed, like a table's.

mod members;
mod param;
mod rows;
mod table;

pub(crate) use self::table::{set_order, with_order};
pub use self::{members::Groupable, param::Group};

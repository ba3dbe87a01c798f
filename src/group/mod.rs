//! Groups: densely stored components whose shared entities are kept packed, like a table's.

mod members;
mod param;
mod rows;

pub use self::{members::Groupable, param::Group};

//! Resources that are not `Send`. The value stays with its thread, and the world holds a receipt.

mod guards;
mod store;

pub use self::guards::{NonSend, NonSendMut};
pub(crate) use self::store::{drop_abandoned, insert, remove};

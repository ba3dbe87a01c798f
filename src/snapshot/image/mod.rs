//! Copies that share with earlier ones whatever has not changed.

mod chunks;
mod column;
mod imager;
mod source;

pub(crate) use self::{
    chunks::Chunks,
    column::{Image, WordImage},
    imager::Imager,
    source::{Except, Source},
};

//! Copies that share with earlier ones whatever has not changed.

mod chunks;
mod column;
mod imager;

pub(crate) use self::{
    chunks::Chunks,
    column::{Except, Image, Source, WordImage},
    imager::Imager,
};

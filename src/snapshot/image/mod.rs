//! Copies that share with earlier ones whatever has not changed.

mod chunks;
mod column;
mod imager;
mod scale;
mod source;

pub(crate) use self::{
    chunks::Chunks,
    column::{Image, WordImage},
    imager::Imager,
    scale::Scale,
    source::{Except, Source},
};

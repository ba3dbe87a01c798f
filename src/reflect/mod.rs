//! Components and resources by name, and component types that are defined at run time.

mod access;
mod error;
mod listing;
mod moving;
mod named;
mod names;
mod runtime;
mod survey;
mod view;

pub use self::{
    access::NamedAccess,
    error::ReflectError,
    listing::{ComponentInfo, TypeInfo, TypeRole},
    runtime::RuntimeComponent,
    survey::{LinkPage, LoggedEvent, Survey, SurveyedType},
    view::Reflection,
};
pub(crate) use self::{
    moving::{insert, receive, remove},
    runtime::define,
};

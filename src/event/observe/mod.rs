//! Systems that run at the next exclusive step, because something has happened.

mod deletion;
mod onlookers;
mod params;
mod reaction;
mod record;
mod roster;
#[cfg(feature = "save")]
mod saved_states;
mod sight;
mod states;
mod view;

pub(crate) use self::{
    onlookers::without_onlookers,
    reaction::{ReactionError, raise, react},
    record::{record_observers, replay_observers},
    roster::{Observers, bubble, observe, trigger},
    states::{
        Edge, enter_first_state, on_transition, receive_resource, set_state, subject_of_state,
    },
    view::update_view,
};
pub use self::{
    params::{BeforeDelete, Old, On, OnAppear, OnInsert, OnRemove, OnReplace, OnVanish},
    states::{DeleteOnExit, State, States, in_state},
    view::ObserverError,
};

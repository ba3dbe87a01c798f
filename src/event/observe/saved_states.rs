//! The wrappers of a state are portable whenever the state is.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::states::{DeleteOnExit, State};
use crate::{
    entity::handle::Entity,
    save::portable::{AsSerde, Portable},
};

#[derive(Serialize, Deserialize)]
#[serde(rename = "State")]
struct StateForm<T> {
    current: T,
    previous: Option<T>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "DeleteOnExit")]
struct DeleteOnExitForm<T>(T);

impl<S: Portable> Portable for State<S> {
    const MAY_HOLD_HANDLES: bool = S::MAY_HOLD_HANDLES;

    fn serialize_portable<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        let (current, previous) = (AsSerde(&self.current), self.previous.as_ref().map(AsSerde));
        StateForm { current, previous }.serialize(serializer)
    }

    fn deserialize_portable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StateForm::<AsSerde<S>> { current, previous } = StateForm::deserialize(deserializer)?;
        Ok(Self { current: current.0, previous: previous.map(|it| it.0) })
    }

    fn map_portable(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.current.map_portable(map);
        self.previous.iter_mut().for_each(|it| it.map_portable(map));
    }
}

impl<S: Portable> Portable for DeleteOnExit<S> {
    const MAY_HOLD_HANDLES: bool = S::MAY_HOLD_HANDLES;

    fn serialize_portable<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        DeleteOnExitForm(AsSerde(&self.0)).serialize(serializer)
    }

    fn deserialize_portable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let DeleteOnExitForm(AsSerde(state)) = DeleteOnExitForm::deserialize(deserializer)?;
        Ok(Self(state))
    }

    fn map_portable(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0.map_portable(map);
    }
}

//! The component of the small cases.

/// Each `ID` is a component type of its own.
#[derive(Clone, Copy, bevy_ecs::component::Component, shipyard::Component)]
pub struct Col<const ID: usize, const N: usize = 2>(pub [f32; N]);

pub fn col<const ID: usize, const N: usize>() -> Col<ID, N> {
    Col([1.0; N])
}

pub fn triple() -> (Col<0>, Col<1>, Col<2>) {
    (col(), col(), col())
}

pub fn quadruple() -> (Col<0>, Col<1>, Col<2>, Col<3>) {
    (col(), col(), col(), col())
}

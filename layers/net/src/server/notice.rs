//! What a server tells its game.

use turnstile_ecs::Entity;

use crate::{components::ClientId, error::SendError, reason::Reason};

/// Something that [`Server::update`](crate::Server::update) reports. Systems can read it too, as an event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A client has passed the handshake. Nothing of the world has been sent to it yet.
    Joined(ClientId),
    /// A connection has ended, before or after the handshake.
    Left(ClientId, Reason),
    /// A client's write was dropped.
    #[non_exhaustive]
    WriteRefused {
        /// Who wrote.
        client: ClientId,
        /// To which entity. It is [`NOBODY`](crate::NOBODY) if the client cannot see that.
        entity: Entity,
        /// The stable name of the component.
        component: &'static str,
        /// Why it was dropped.
        cause: Refusal,
    },
    /// A value or an event could not be sent. Clients keep what they last had of a value, until it can be.
    NotSent(SendError),
}

/// Why a client's write was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The client has no [grant](crate::Server::grant). An honest one may just have lost it.
    NoAuthority,
    /// The [validator](crate::Server::validate) said no. The client gets the server's value back.
    Invalid,
    /// The client wrote before it knew that the server had overruled it, or changed its grants.
    Outdated,
}

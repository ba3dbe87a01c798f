//! Replication for Turnstile: a server's world on many clients, with interest, authority and
//! prediction. [`Server`] and [`Client`] take and give bytes, and know no socket and no clock.
//!
//! | To | Start at |
//! |---|---|
//! | Say what is replicated | [`replicated`], [`replicated_as`] |
//! | Choose who sees what | [`Interest`], [`Owner`], [`owner_only`], [`Priority`] |
//! | Let a client write | [`Server::grant`], [`Server::validate`] |
//! | Send events and make calls | [`reliable`], [`unreliable`], [`callable`], [`Outbox`] |
//! | Hide the delay | [`input`], [`Client::predict`], [`SpawnKey`], [`interpolated`] |
//! | Test over a bad link | [`SimulatedLink`] |
//! | Know the costs and the limits | [`Server`], [`Reason`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `udp` (default) | `UdpServer` and `UdpClient`: encrypted connections with tokens |
//! | `scene` | Interest by distance, from the scene layer's index |

#![forbid(unsafe_code)]

// Each module imports only from those above it here.

mod limits;

mod reason;

mod rows;

mod wire;

mod link;

mod components;

mod outbox;

mod inputs;

mod smoothing;

mod types;

mod server;

mod client;

mod simulated;

#[cfg(feature = "udp")]
mod udp;

#[cfg(feature = "udp")]
pub use self::udp::{ServerKey, Token, UdpClient, UdpConfig, UdpServer};
pub use self::{
    client::{Client, ClientConfig, Status},
    components::{ClientId, NOBODY, Owner, Priority, Replica, Room, SeenByAll, SpawnKey},
    inputs::Inputs,
    limits::MAX_PACKET_BYTES,
    link::Traffic,
    outbox::{Answered, Asked, Call, CallError, CallId, Outbox, Peer, Received, To},
    reason::Reason,
    server::{Interest, Notice, Refusal, Server, ServerConfig},
    simulated::{Conditions, SimulatedLink},
    smoothing::{Interpolate, Smoothed},
    types::{
        callable, input, interpolated, owner_only, reliable, replicated, replicated_as, unreliable,
    },
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

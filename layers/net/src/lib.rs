//! Replication for Turnstile: a server's world on many clients, with interest, authority and
//! prediction. [`Server`] and [`Client`] take and give bytes, and know no socket and no clock.
//!
//! | To | Start at |
//! |---|---|
//! | Run a tick | [`Server::serve`], [`Server::play`], [`Client::play`], [`Client::watch`], [`TickTimer`] |
//! | Say what is replicated | [`replicated`], [`replicated_as`] |
//! | Give each player a character | [`Server::on_new_player`], [`OwnEntities`] |
//! | Choose who sees what | [`Interest`], [`Owner`], [`Private`], [`owner_only`], [`Priority`] |
//! | Let a client write | [`Server::grant`], [`Server::validate`] |
//! | Send events and make calls | [`reliable`], [`unreliable`], [`callable`], [`Sender`], [`Outbox`] |
//! | Hide the delay | [`input`], [`Client::predict_with`], [`Predicted`], [`SpawnKey`], [`interpolated`] |
//! | Make hits fair | [`Past`] |
//! | Test over a bad link | [`SimulatedNetwork`], [`SimulatedLink`] |
//! | Know the costs and the limits | [`Server`], [`Reason`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `udp` (default) | `UdpServer` and `UdpClient`: encrypted connections with tokens |
//! | `scene` | Interest by distance, from the scene layer's index, and spatial queries of the past |

#![forbid(unsafe_code)]

// Each module imports only from those above it here.

mod limits;

mod reason;

mod error;

mod step;

mod timer;

mod rows;

mod wire;

mod link;

mod components;

mod own;

mod outbox;

mod inputs;

mod smoothing;

mod past;

mod types;

mod server;

mod client;

mod simulated;

#[cfg(feature = "udp")]
mod udp;

#[cfg(feature = "udp")]
pub use self::udp::{ServerKey, Token, UdpClient, UdpConfig, UdpServer};
pub use self::{
    client::{Client, ClientConfig, ClientTransport, Status},
    components::{
        ClientId, LocalPlayer, NOBODY, Owner, Predicted, Priority, Private, Replica, Room,
        SeenByAll, SpawnKey,
    },
    error::{SendError, TickError},
    inputs::Inputs,
    limits::MAX_PACKET_BYTES,
    link::Traffic,
    outbox::{Answered, Asked, Call, CallError, CallId, Outbox, Peer, Received, Sender, To},
    own::OwnEntities,
    past::{Past, Seen},
    reason::Reason,
    server::{
        Characters, Interest, Notice, Offline, Refusal, Server, ServerConfig, ServerTransport,
    },
    simulated::{Conditions, SimulatedLink, SimulatedNetwork, SimulatedSocket},
    smoothing::{Interpolate, Smoothed},
    step::Step,
    timer::TickTimer,
    types::{
        callable, from_client, from_server, input, interpolated, interpolated_with, owner_only,
        reliable, replicated, replicated_as, unreliable,
    },
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

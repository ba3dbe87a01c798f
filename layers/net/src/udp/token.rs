//! The secret of a server, and the tokens that it lets in.

use std::{fmt, io, net::SocketAddr};

use renetcode::{ConnectToken, NETCODE_USER_DATA_BYTES};

use super::wall_clock;
use crate::components::ClientId;

pub(super) const PROTOCOL: u64 = u64::from_le_bytes(*b"turnstil");
const VALID_SECONDS: u64 = 300;
const TIMEOUT_SECONDS: i32 = 10;

/// The secret that a server shares with whatever hands out its tokens, and never with a client.
#[derive(Clone)]
pub struct ServerKey(pub(super) [u8; 32]);

impl ServerKey {
    /// Everybody knows it.
    pub(super) const UNSECURED: Self = Self([0; 32]);

    /// A new one, from the system's source of randomness.
    pub fn generate() -> Self {
        Self(renetcode::generate_random_bytes())
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The secret itself.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// A token that lets one client into the server at this address, within five minutes.
    ///
    /// Make a new one for each connection. It takes the place of any with that id, so a player whose game
    /// has crashed can come back at once.
    pub fn token(&self, client: ClientId, server: SocketAddr) -> Token {
        let (now, servers) = (wall_clock(), vec![server]);
        // The protocol lets in no id that is connected, so each token has its own, and carries the client's.
        let (connection, mut data) =
            (renetcode::generate_random_bytes(), [0; NETCODE_USER_DATA_BYTES]);
        data[..8].copy_from_slice(&client.0.to_le_bytes());
        let token = ConnectToken::generate(
            now,
            PROTOCOL,
            VALID_SECONDS,
            u64::from_le_bytes(connection),
            TIMEOUT_SECONDS,
            servers,
            Some(&data),
            &self.0,
        );
        Token(Box::new(token.expect("it fails only with no address, or too many")))
    }
}

/// Whom a token was made for.
pub(super) fn client_of(data: &[u8; NETCODE_USER_DATA_BYTES]) -> ClientId {
    ClientId(u64::from_le_bytes(std::array::from_fn(|at| data[at])))
}

impl fmt::Debug for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ServerKey(..)")
    }
}

/// One client's way into a server. It holds the connection's keys, so hand it over securely, as by HTTPS.
#[derive(Clone)]
pub struct Token(pub(super) Box<ConnectToken>);

impl Token {
    /// The token, for sending.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.write(&mut bytes).expect("a `Vec` takes any write");
        bytes
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(mut bytes: &[u8]) -> io::Result<Self> {
        // renetcode takes these for granted.
        let is_sound = |it: &ConnectToken| {
            it.server_addresses[0].is_some() && it.create_timestamp <= it.expire_timestamp
        };
        let token = ConnectToken::read(&mut bytes).ok().filter(is_sound);
        let message = "these bytes are no token. Pass what `Token::to_bytes` gave";
        token
            .map(|it| Self(Box::new(it)))
            .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, message))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}

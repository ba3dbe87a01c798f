//! The server's socket.

use std::{
    fmt, io,
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    time::Instant,
};

use renetcode::{NetcodeServer, ServerAuthentication, ServerResult};
use rustc_hash::FxHashSet;

use super::{ServerKey, drain, token::PROTOCOL, transmit, wall_clock};
use crate::{components::ClientId, server::Server};

const MAX_CLIENTS: usize = 1024;
const DATAGRAMS_PER_RECEIVE: usize = 16_384;

/// Where and for how many a [`UdpServer`] listens. Change the fields of the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UdpConfig {
    /// What it binds to: loopback, on a port that the system picks.
    pub address: SocketAddr,
    /// The address in its tokens, if that is not the one that it binds to.
    pub public_address: Option<SocketAddr>,
    /// How many may be connected: 64. The most is 1,024.
    pub max_clients: usize,
}

impl Default for UdpConfig {
    fn default() -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, 0).into(), public_address: None, max_clients: 64 }
    }
}

/// Carries a [`Server`]'s packets over UDP. It never blocks. Dropping it ends every connection.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_net::*;
/// # let (mut world, mut mirror) = (World::new(), World::new());
/// # let mut server = Server::new(&mut world, Default::default());
/// # let mut client = Client::new(&mut mirror, Default::default());
/// let key = ServerKey::generate();
/// let mut socket = UdpServer::bind(UdpConfig::default(), &key)?; // Loopback, unless you set `address`.
/// // Your login service has the key too, and hands each player a token.
/// let mut link = UdpClient::connect(key.token(ClientId(1), socket.address()))?;
///
/// // The server's tick:
/// socket.receive(&mut server)?;
/// server.update(&mut world);
/// server.send(&mut world, |client, packet| socket.send(client, packet));
///
/// // The client's:
/// link.receive(|packet| client.receive(packet))?;
/// if link.is_connected() {
///     client.update(&mut mirror);
///     client.send(&mut mirror, |packet| link.send(packet));
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct UdpServer {
    socket: UdpSocket,
    address: SocketAddr,
    netcode: Box<NetcodeServer>,
    /// The clients that may not know yet that they are connected. Only a keep-alive tells them, and
    /// renetcode repeats that only while nothing else is sent.
    unconfirmed: FxHashSet<u64>,
    updated: Instant,
}

impl UdpServer {
    /// Listens for clients that have a [token](ServerKey::token) of this key. Connections are encrypted.
    ///
    /// renetcode 2.0 uses each nonce of a handshake once more in that connection. So somebody on the path
    /// may be able to forge the one packet to the client that has it.
    pub fn bind(config: UdpConfig, key: &ServerKey) -> io::Result<Self> {
        if config.public_address.unwrap_or(config.address).ip().is_unspecified() {
            let message =
                "a token must name an address that clients can reach. Set `public_address`";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        Self::open(config, ServerAuthentication::Secure { private_key: key.0 })
    }

    /// Listens for [`UdpClient::connect_unsecured`](crate::UdpClient::connect_unsecured). Anybody can join
    /// under any id, and anybody on the path can read and forge packets. It is for development.
    pub fn bind_unsecured(config: UdpConfig) -> io::Result<Self> {
        Self::open(config, ServerAuthentication::Unsecure)
    }

    fn open(config: UdpConfig, authentication: ServerAuthentication) -> io::Result<Self> {
        let UdpConfig { address, public_address, max_clients } = config;
        if max_clients > MAX_CLIENTS {
            let message =
                format!("`max_clients` is {max_clients}, but UDP takes {MAX_CLIENTS} at most");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let socket = UdpSocket::bind(address).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen at {address}: {error}"))
        })?;
        socket.set_nonblocking(true)?;
        let address = public_address.map_or_else(|| socket.local_addr(), Ok)?;
        let netcode = Box::new(NetcodeServer::new(renetcode::ServerConfig {
            current_time: wall_clock(),
            max_clients,
            protocol_id: PROTOCOL,
            public_addresses: vec![address],
            authentication,
        }));
        let unconfirmed = FxHashSet::default();
        Ok(Self { socket, address, netcode, unconfirmed, updated: Instant::now() })
    }

    /// The address for clients, and for their tokens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Passes on to the server who has come and gone, and up to 16,384 datagrams. Call it in each tick.
    ///
    /// # Errors
    /// Only if the socket itself fails.
    pub fn receive(&mut self, server: &mut Server) -> io::Result<()> {
        let (Self { socket, netcode, unconfirmed, updated, .. }, now) = (self, Instant::now());
        netcode.update(now - std::mem::replace(updated, now));
        for id in netcode.clients_id() {
            let result = match server.is_in_touch(ClientId(id)) {
                true => netcode.update_client(id),
                false => netcode.disconnect(id),
            };
            act(result, socket, unconfirmed, server);
        }
        drain(socket, DATAGRAMS_PER_RECEIVE, |from, datagram| {
            act(netcode.process_packet(from, datagram), socket, unconfirmed, server);
        })
    }

    /// Sends one of the packets that [`Server::send`] emits.
    pub fn send(&mut self, client: ClientId, packet: &[u8]) {
        if !self.unconfirmed.contains(&client.0)
            && let Ok((to, datagram)) = self.netcode.generate_payload_packet(client.0, packet)
        {
            transmit(&self.socket, datagram, to);
        }
    }
}

fn act(
    result: ServerResult<'_, '_>,
    socket: &UdpSocket,
    unconfirmed: &mut FxHashSet<u64>,
    server: &mut Server,
) {
    match result {
        ServerResult::None => {}
        ServerResult::PacketToSend { addr, payload } => transmit(socket, payload, addr),
        ServerResult::Payload { client_id, payload } => {
            unconfirmed.remove(&client_id);
            server.receive(ClientId(client_id), payload);
        }
        ServerResult::ClientConnected { client_id, addr, payload, .. } => {
            unconfirmed.insert(client_id);
            server.connect(ClientId(client_id));
            transmit(socket, payload, addr);
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            unconfirmed.remove(&client_id);
            server.disconnect(ClientId(client_id), "the client has hung up, or fallen silent");
            payload.into_iter().for_each(|payload| transmit(socket, payload, addr));
        }
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        for id in self.netcode.clients_id() {
            if let ServerResult::ClientDisconnected { addr, payload: Some(payload), .. } =
                self.netcode.disconnect(id)
            {
                transmit(&self.socket, payload, addr);
            }
        }
    }
}

impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer").field("address", &self.address).finish_non_exhaustive()
    }
}

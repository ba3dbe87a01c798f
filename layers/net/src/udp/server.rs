//! The server's socket.

use std::{
    fmt, io,
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    time::Instant,
};

use renetcode::{NetcodeServer, ServerAuthentication, ServerResult};
use rustc_hash::FxHashMap;

use super::{
    ServerKey, drain, open_socket,
    token::{PROTOCOL, client_of},
    transmit, wall_clock,
};
use crate::{
    components::ClientId,
    server::{Server, ServerTransport},
};

const MAX_CLIENTS: usize = 1024;
const MOST_WAITING: usize = 16;
const DATAGRAMS_PER_RECEIVE: usize = 16_384;

/// Where and for how many a [`UdpServer`] listens. Change the fields of the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UdpConfig {
    /// What it binds to: loopback, on a port that the system picks.
    pub address: SocketAddr,
    /// The address in its tokens, if that is not the one that it binds to.
    pub public_address: Option<SocketAddr>,
    /// Further addresses that its tokens may name, such as the one in the local network.
    pub other_addresses: Vec<SocketAddr>,
    /// How many may be connected: 64. The most is 1,024.
    pub max_clients: usize,
}

impl Default for UdpConfig {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            public_address: None,
            other_addresses: Vec::new(),
            max_clients: 64,
        }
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
/// # let (mut rules, mut view) = (Schedule::builder().build()?, Schedule::builder().build()?);
/// server.serve(&mut world, &mut socket, &mut rules)?; // The server's tick.
/// client.watch(&mut mirror, &mut link, &mut view)?; // The client's.
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct UdpServer {
    socket: UdpSocket,
    address: SocketAddr,
    netcode: Box<NetcodeServer>,
    roster: Roster,
    updated: Instant,
}

/// Which of the protocol's connections is which client's.
#[derive(Default)]
struct Roster {
    most: usize,
    clients: FxHashMap<u64, ClientId>,
    /// Each client's latest.
    connections: FxHashMap<ClientId, u64>,
    /// The connections that their clients may not know of yet, with the packets that wait for that. Only a
    /// keep-alive tells them, and renetcode repeats that only while nothing else is sent.
    unconfirmed: FxHashMap<u64, Vec<Vec<u8>>>,
    /// Those that need wait no longer.
    released: Vec<(ClientId, Vec<u8>)>,
}

impl Roster {
    /// It is `None` once the client has connected again.
    fn client(&self, connection: u64) -> Option<ClientId> {
        let client = *self.clients.get(&connection)?;
        (*self.connections.get(&client)? == connection).then_some(client)
    }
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
        let UdpConfig { address, public_address, other_addresses, max_clients } = config;
        if max_clients > MAX_CLIENTS {
            let message =
                format!("`max_clients` is {max_clients}, but UDP takes {MAX_CLIENTS} at most");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let socket = open_socket(address).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen at {address}: {error}"))
        })?;
        let address = public_address.map_or_else(|| socket.local_addr(), Ok)?;
        let netcode = Box::new(NetcodeServer::new(renetcode::ServerConfig {
            current_time: wall_clock(),
            // A client may come back to a full server while its old connection lingers.
            max_clients: MAX_CLIENTS.min(max_clients + 1),
            protocol_id: PROTOCOL,
            public_addresses: [address].into_iter().chain(other_addresses).collect(),
            authentication,
        }));
        let roster = Roster { most: max_clients, ..Roster::default() };
        Ok(Self { socket, address, netcode, roster, updated: Instant::now() })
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
        let (Self { socket, netcode, roster, updated, .. }, now) = (&mut *self, Instant::now());
        netcode.update(now - std::mem::replace(updated, now));
        for id in netcode.clients_id() {
            let result = match roster.client(id).is_some_and(|it| server.is_in_touch(it)) {
                true => netcode.update_client(id),
                false => netcode.disconnect(id),
            };
            act(result, socket, roster, server);
        }
        drain(socket, DATAGRAMS_PER_RECEIVE, |from, datagram| {
            act(netcode.process_packet(from, datagram), socket, roster, server);
        })?;
        for (client, packet) in std::mem::take(&mut roster.released) {
            self.send(client, &packet);
        }
        Ok(())
    }

    /// Sends one of the packets that [`Server::send`] emits.
    pub fn send(&mut self, client: ClientId, packet: &[u8]) {
        let Some(&connection) = self.roster.connections.get(&client) else { return };
        if let Some(waiting) = self.roster.unconfirmed.get_mut(&connection) {
            return waiting.extend((waiting.len() < MOST_WAITING).then(|| packet.to_vec()));
        }
        if let Ok((to, datagram)) = self.netcode.generate_payload_packet(connection, packet) {
            transmit(&self.socket, datagram, to);
        }
    }
}

impl ServerTransport for UdpServer {
    fn receive(&mut self, server: &mut Server) -> io::Result<()> {
        self.receive(server)
    }

    fn send(&mut self, client: ClientId, packet: &[u8]) {
        self.send(client, packet);
    }
}

fn act(result: ServerResult<'_, '_>, socket: &UdpSocket, roster: &mut Roster, server: &mut Server) {
    match result {
        ServerResult::None => {}
        ServerResult::PacketToSend { addr, payload } => transmit(socket, payload, addr),
        ServerResult::Payload { client_id, payload } => {
            if let Some(client) = roster.client(client_id) {
                let waiting = roster.unconfirmed.remove(&client_id).into_iter().flatten();
                roster.released.extend(waiting.map(|packet| (client, packet)));
                server.receive(client, payload);
            }
        }
        ServerResult::ClientConnected { client_id, addr, user_data, payload } => {
            let client = client_of(&user_data);
            let is_full = roster.connections.len() >= roster.most
                && !roster.connections.contains_key(&client);
            roster.clients.insert(client_id, client);
            roster.connections.insert(client, client_id);
            roster.unconfirmed.insert(client_id, Vec::new());
            server.connect(client);
            if is_full {
                server.disconnect(client, "the server is full");
            }
            transmit(socket, payload, addr);
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            if let Some(client) = roster.client(client_id) {
                roster.connections.remove(&client);
                server.disconnect(client, "the client has hung up, or fallen silent");
            }
            roster.clients.remove(&client_id);
            roster.unconfirmed.remove(&client_id);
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

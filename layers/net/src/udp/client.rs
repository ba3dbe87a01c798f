//! The client's socket.

use std::{
    fmt,
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    time::Instant,
};

use renetcode::{ClientAuthentication, DisconnectReason, NetcodeClient};

use super::{ServerKey, Token, drain, open_socket, transmit, wall_clock};
use crate::{client::ClientTransport, components::ClientId, limits::MAX_PACKETS_IN_FLIGHT};

/// Carries a [`Client`](crate::Client)'s packets over UDP. It never blocks. Dropping it hangs up.
pub struct UdpClient {
    socket: UdpSocket,
    netcode: Box<NetcodeClient>,
    /// It is `None` until the first `receive`, so that a game may load its level before that.
    updated: Option<Instant>,
}

impl UdpClient {
    /// Begins to connect to the server that the token names.
    pub fn connect(token: Token) -> io::Result<Self> {
        let authentication = ClientAuthentication::Secure { connect_token: *token.0 };
        let netcode = NetcodeClient::new(wall_clock(), authentication)
            .map_err(|error| io::Error::new(ErrorKind::InvalidInput, error.to_string()))?;
        let own: IpAddr = match netcode.server_addr().ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => ip.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = open_socket((own, 0).into())?;
        Ok(Self { socket, netcode: Box::new(netcode), updated: None })
    }

    /// Begins to connect, under a random id, to a server that is
    /// [unsecured](crate::UdpServer::bind_unsecured).
    pub fn connect_unsecured(server: SocketAddr) -> io::Result<Self> {
        Self::connect_unsecured_as(
            ClientId(u64::from_le_bytes(renetcode::generate_random_bytes())),
            server,
        )
    }

    /// The same under a given id, so that a player who comes back is known.
    pub fn connect_unsecured_as(id: ClientId, server: SocketAddr) -> io::Result<Self> {
        Self::connect(ServerKey::UNSECURED.token(id, server))
    }

    /// Whether packets get through. Until then `send` drops them, so let the client's ticks wait.
    pub fn is_connected(&self) -> bool {
        self.netcode.is_connected()
    }

    /// Hands over up to 4,096 packets that have come. Call it in each tick.
    ///
    /// # Errors
    /// If the connection is over, as it is after 10 seconds of silence. Packets may have come before that.
    pub fn receive(&mut self, mut deliver: impl FnMut(&[u8])) -> io::Result<()> {
        let (Self { socket, netcode, updated }, now) = (self, Instant::now());
        if let Some((datagram, to)) = netcode.update(now - updated.replace(now).unwrap_or(now)) {
            transmit(socket, datagram, to);
        }
        let server = netcode.server_addr();
        drain(socket, MAX_PACKETS_IN_FLIGHT, |from, datagram| {
            if from == server {
                netcode.process_packet(datagram).into_iter().for_each(&mut deliver);
            }
        })?;
        let (kind, what) = match netcode.disconnect_reason() {
            None => return Ok(()),
            Some(DisconnectReason::ConnectionDenied) => (ErrorKind::ConnectionRefused, "is full"),
            Some(DisconnectReason::ConnectionTimedOut) => {
                (ErrorKind::TimedOut, "has fallen silent")
            }
            Some(
                DisconnectReason::DisconnectedByServer | DisconnectReason::DisconnectedByClient,
            ) => (ErrorKind::ConnectionAborted, "has hung up"),
            Some(_) => (
                ErrorKind::TimedOut,
                "does not answer. Check that it runs there, and that the token is fresh and of its key",
            ),
        };
        Err(io::Error::new(kind, format!("the server at {server} {what}")))
    }

    /// Sends one of the packets that [`Client::send`](crate::Client::send) emits.
    pub fn send(&mut self, packet: &[u8]) {
        if let Ok((to, datagram)) = self.netcode.generate_payload_packet(packet) {
            transmit(&self.socket, datagram, to);
        }
    }
}

impl ClientTransport for UdpClient {
    fn receive(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        self.receive(deliver)
    }

    fn is_connected(&self) -> bool {
        self.is_connected()
    }

    fn send(&mut self, packet: &[u8]) {
        self.send(packet);
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        if self.netcode.is_connected()
            && let Ok((to, datagram)) = self.netcode.disconnect()
        {
            transmit(&self.socket, datagram, to);
        }
    }
}

impl fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpClient")
            .field("server", &self.netcode.server_addr())
            .finish_non_exhaustive()
    }
}

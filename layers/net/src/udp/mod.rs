//! Encrypted connections over UDP, by the netcode protocol of renet's `renetcode`.
//!
//! It is used without renet's channels and socket loop: their packets pass 1,200 bytes, and that loop
//! runs for as long as datagrams keep coming.

mod client;
mod server;
mod token;

use std::{
    io::{self, ErrorKind},
    net::{SocketAddr, UdpSocket},
    time::{Duration, SystemTime},
};

use renetcode::{NETCODE_MAX_PACKET_BYTES, NETCODE_MAX_PAYLOAD_BYTES};

pub use self::{
    client::UdpClient,
    server::{UdpConfig, UdpServer},
    token::{ServerKey, Token},
};
use crate::limits::MAX_PACKET_BYTES;

const _: () = assert!(MAX_PACKET_BYTES <= NETCODE_MAX_PAYLOAD_BYTES);

/// Room for a tick's datagrams, and for those that pile up in a stall. By default Linux holds about 256.
const BUFFER_BYTES: usize = 8 << 20;

fn open_socket(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(address)?;
    socket.set_nonblocking(true)?;
    let options = socket2::SockRef::from(&socket);
    // Linux gives what it allows, and macOS refuses any more than that.
    let sizes = (0..6).map(|halvings| BUFFER_BYTES >> halvings);
    _ = sizes.clone().find(|&size| options.set_recv_buffer_size(size).is_ok());
    _ = sizes.clone().find(|&size| options.set_send_buffer_size(size).is_ok());
    Ok(socket)
}

fn wall_clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Hands over the datagrams that are waiting, but no more than `most`.
fn drain(
    socket: &UdpSocket,
    most: usize,
    mut take: impl FnMut(SocketAddr, &mut [u8]),
) -> io::Result<()> {
    let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
    for _ in 0..most {
        match socket.recv_from(&mut buffer) {
            Ok((len, from)) if is_decodable(&buffer[..len]) => take(from, &mut buffer[..len]),
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) if is_of_one_datagram(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Some systems report a datagram that bounced, expired on its way or was too long, as an error of the socket.
fn is_of_one_datagram(error: &io::Error) -> bool {
    const WINDOWS_TOO_LONG: i32 = 10040;
    const WINDOWS_EXPIRED: i32 = 10052;
    use ErrorKind::{ConnectionRefused, ConnectionReset, Interrupted};
    matches!(error.kind(), ConnectionRefused | ConnectionReset | Interrupted)
        || cfg!(windows) && matches!(error.raw_os_error(), Some(WINDOWS_TOO_LONG | WINDOWS_EXPIRED))
}

/// renetcode 2.0 panics, before it has authenticated anything, if the sequence number is said to have over
/// 8 bytes, is near 2⁶⁴, or leaves no room for the tag.
fn is_decodable(datagram: &[u8]) -> bool {
    const TAG_BYTES: usize = 16;
    let sequence_bytes = datagram.first().map_or(0, |&prefix| usize::from(prefix >> 4));
    let is_in_reach = sequence_bytes < 8 || sequence_bytes == 8 && datagram.get(8) < Some(&0xff);
    is_in_reach && datagram.len() > sequence_bytes + TAG_BYTES
}

/// A datagram that cannot be sent counts as lost.
fn transmit(socket: &UdpSocket, datagram: &[u8], to: SocketAddr) {
    if let Err(error) = socket.send_to(datagram, to) {
        log::debug!("a datagram to {to} was not sent: {error}");
    }
}

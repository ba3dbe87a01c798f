//! Real sockets, on loopback.

use std::{mem::replace, net::UdpSocket, thread::sleep, time::Duration};

use turnstile_ecs::prelude::*;
use turnstile_net::*;

use crate::support::{Name, *};

/// In the netcode protocol, the low bits of a datagram's first byte are its kind.
const KEEP_ALIVE: u8 = 4;

#[test]
fn only_a_client_with_a_token_gets_the_world() {
    let (key, mut world) = (ServerKey::generate(), new_world());
    let mut server = Server::new(&mut world, ServerConfig::default());
    let mut socket = UdpServer::bind(UdpConfig::default(), &key).unwrap();
    assert!(socket.address().ip().is_loopback());
    world.spawn_batch((0..500).map(name));

    // A relay shows what is on the wire. The token names it, and the server accepts that name.
    let relay = UdpSocket::bind("127.0.0.1:0").unwrap();
    relay.set_nonblocking(true).unwrap();
    let (mut config, inner) = (UdpConfig::default(), socket.address());
    (config.address, config.public_address) = (inner, Some(relay.local_addr().unwrap()));
    drop(socket);
    socket = UdpServer::bind(config, &key).unwrap();

    let token = Token::from_bytes(&key.token(ClientId(7), socket.address()).to_bytes()).unwrap();
    let (mut link, mut seen) = (UdpClient::connect(token).unwrap(), new_world());
    let mut client = Client::new(&mut seen, ClientConfig::default());
    let mut stranger = UdpClient::connect_unsecured(inner).unwrap();
    let (mut client_address, mut buffer, mut notices) = (None, [0; 2000], Vec::new());
    let mut has_lost_one = false;
    for _ in 0..20_000 {
        while let Ok((len, from)) = relay.recv_from(&mut buffer) {
            assert!(len <= 1200 && buffer[..len].windows(6).all(|it| it != b"NAME\x01\0"));
            let to = if from == inner { client_address.unwrap() } else { inner };
            client_address = client_address.or(Some(from));
            // The packet that tells the client that it is connected is lost.
            if from == inner && buffer[0] & 0xf == KEEP_ALIVE && !replace(&mut has_lost_one, true) {
                continue;
            }
            relay.send_to(&buffer[..len], to).unwrap();
            // Damaged copies, with every length of sequence number, must be ignored.
            for prefix in (0..16).map(|length| length << 4 | 5).filter(|_| notices.len() == 1) {
                let mut damaged = [0xff; 26];
                damaged[0] = prefix;
                relay.send_to(&damaged[..if len % 2 == 0 { 18 } else { 26 }], to).unwrap();
            }
        }
        socket.receive(&mut server).unwrap();
        notices.extend(server.update(&mut world));
        server.send(&mut world, |id, packet| socket.send(id, packet));
        _ = stranger.receive(|_| panic!("a stranger got a packet"));
        link.receive(|packet| client.receive(packet)).unwrap();
        if link.is_connected() {
            client.update(&mut seen);
            client.send(&mut seen, |packet| link.send(packet));
        }
        if server.is_caught_up(ClientId(7)) {
            break;
        }
        sleep(Duration::from_millis(2));
    }
    assert_eq!(
        (seen.read_storage::<Name>().count(), notices),
        (500, vec![Notice::Joined(ClientId(7))])
    );
    assert!(has_lost_one && !stranger.is_connected());
}

#[test]
fn bad_settings_and_tokens_are_errors() {
    let mut config = UdpConfig::default();
    config.max_clients = 2000;
    assert!(UdpServer::bind_unsecured(config).unwrap_err().to_string().contains("1024 at most"));
    assert!(Token::from_bytes(&[0; 50]).is_err());
}

struct Host(World, Server, UdpServer, ServerKey);
struct Guest(World, Client, UdpClient);

impl Host {
    fn new(max_clients: usize) -> Self {
        let (key, mut world, mut config) =
            (ServerKey::generate(), new_world(), UdpConfig::default());
        config.max_clients = max_clients;
        let mut server = Server::new(&mut world, ServerConfig::default());
        server.on_new_player(|world, _| world.spawn(Health(1)));
        Self(world, server, UdpServer::bind(config, &key).unwrap(), key)
    }

    fn tick(&mut self) {
        self.1.serve(&mut self.0, &mut self.2, |_: &mut World| ()).unwrap();
    }

    /// It has joined, or been refused.
    fn invite(&mut self, id: ClientId) -> Guest {
        let mut world = new_world();
        let client = Client::new(&mut world, ClientConfig::default());
        let mut guest =
            Guest(world, client, UdpClient::connect(self.3.token(id, self.2.address())).unwrap());
        while guest.1.status() == &Status::Joining {
            guest.tick();
            self.tick();
            std::thread::yield_now();
        }
        guest
    }
}

impl Guest {
    fn tick(&mut self) {
        self.1.watch(&mut self.0, &mut self.2, |_: &mut World| ()).unwrap();
    }
}

#[test]
fn a_player_whose_game_has_crashed_can_come_back_at_once_to_a_full_server() {
    let mut host = Host::new(1);
    let _crashed = host.invite(FIRST);
    assert_eq!(host.invite(FIRST).1.status(), &Status::Joined(FIRST));
    assert_eq!(host.0.read_storage::<Health>().count(), 1);

    host.tick();
    let _playing = host.invite(FIRST);
    let refusal = Reason::Closed("the server is full".into());
    assert_eq!(host.invite(SECOND).1.status(), &Status::Ended(refusal));
}

#[test]
fn a_burst_of_packets_is_heard_in_one_tick() {
    let mut host = Host::new(1);
    let mut guest = host.invite(FIRST);
    (0..400).for_each(|_| guest.tick());
    host.tick();
    assert_eq!(host.1.traffic(FIRST).unwrap().bytes_received, guest.1.traffic().bytes_sent);
}

//! A host or a guest, with its socket, ticking in step with the clock.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use turnstile_ecs::prelude::*;
use turnstile_net::{
    ClientId, Notice, Offline, ServerTransport, TickTimer, UdpClient, UdpConfig, UdpServer,
};
use turnstile_scene::{FolderStore, MemoryStore};

use crate::{
    Outcome,
    guest::Guest,
    host::Host,
    options::{MAX_GUESTS, Mode, Options},
    rules::{TICKS_PER_SECOND, controls::Controls},
};

pub struct Session {
    pub role: Role,
    pub timer: TickTimer,
}

pub enum Role {
    Host(Box<Host>, Box<dyn ServerTransport>),
    Guest(Box<Guest>, UdpClient),
}

impl Session {
    pub fn start(options: &Options) -> Outcome<Self> {
        let role = match options.join {
            Some(address) => {
                let id = ClientId(options.player.unwrap_or(any_seed() as u32).into());
                Role::Guest(Guest::new()?.into(), UdpClient::connect_unsecured_as(id, address)?)
            }
            None => Role::Host(start_host(options)?.into(), listen(options)?),
        };
        Ok(Self { role, timer: TickTimer::new(TICKS_PER_SECOND) })
    }

    /// Runs the ticks that have become due, and works out where to draw everything.
    pub fn advance(
        &mut self,
        elapsed: Duration,
        mut controls: impl FnMut(&World) -> Controls,
    ) -> Outcome {
        match &mut self.role {
            Role::Host(host, socket) => {
                for _ in 0..self.timer.advance(elapsed, 1.0) {
                    host.tick(&mut **socket, &mut controls)?.iter().for_each(announce);
                }
                host.server.interpolate(&host.scene.world, self.timer.fraction());
            }
            Role::Guest(guest, socket) => {
                for _ in 0..self.timer.advance(elapsed, guest.client.speed()) {
                    guest.tick(socket, &mut controls)?;
                }
                guest.client.interpolate(&guest.world, self.timer.fraction());
            }
        }
        Ok(())
    }

    pub fn world(&mut self) -> &mut World {
        match &mut self.role {
            Role::Host(host, _) => &mut host.scene.world,
            Role::Guest(guest, _) => &mut guest.world,
        }
    }

    pub fn host(&mut self) -> Option<&mut Host> {
        if let Role::Host(host, _) = &mut self.role { Some(host) } else { None }
    }
}

pub fn any_seed() -> u64 {
    RandomState::new().hash_one(())
}

/// A run without a window leaves the player's own saves alone, unless it is asked to load one.
pub fn start_host(options: &Options) -> Outcome<Host> {
    let seed = options.seed.unwrap_or_else(any_seed);
    let mut host = match &options.saves {
        Some(folder) => Host::new(FolderStore::open(folder)?, &options.enemies, seed)?,
        None if options.mode == Mode::Window || options.load.is_some() => {
            let folder = dirs::data_dir()
                .ok_or("this system has no data folder. Give one with `--saves`")?;
            Host::new(FolderStore::open(folder.join("nightwatch"))?, &options.enemies, seed)?
        }
        None => Host::new(MemoryStore::default(), &options.enemies, seed)?,
    };
    if let Some(slot) = &options.load {
        host.load(slot)?;
    }
    if options.inspect {
        println!("the inspector is at {}", host.inspect().listen()?);
    }
    Ok(host)
}

fn listen(options: &Options) -> Outcome<Box<dyn ServerTransport>> {
    let Some(address) = options.host else { return Ok(Box::new(Offline)) };
    let mut config = UdpConfig::default();
    config.address = address;
    config.max_clients = MAX_GUESTS;
    let socket = UdpServer::bind_unsecured(config)?;
    println!("guests can join at {}", socket.address());
    Ok(Box::new(socket))
}

fn announce(notice: &Notice) {
    match notice {
        Notice::Joined(ClientId::HOST) => {}
        Notice::Joined(guest) => println!("{guest} has joined"),
        Notice::Left(guest, reason) => println!("{guest} has left: {reason}"),
        other => eprintln!("warning: {other:?}"),
    }
}

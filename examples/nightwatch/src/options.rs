//! The command line.

use std::{
    fmt::Display,
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    str::FromStr,
};

use pico_args::Arguments;

use crate::rules::TICKS_PER_SECOND;

pub const USAGE: &str = "\
Usage: nightwatch [OPTIONS]

With no option, you play alone, and nothing listens.

  --host ADDRESS   Let guests join at this address, such as 0.0.0.0:7777
  --join ADDRESS   Join a host
  --player N       With --join: come back as the same hero, by giving the same number
  --inspect        Serve the inspector on this machine, and print its address
  --load SLOT      Start from slot 1, 2 or 3
  --saves FOLDER   Keep the slots here [default: `nightwatch` in your data folder]
  --enemies FILE   Read the monsters from here [default: enemies.ron beside the source]
  --seed N         Choose the forest [default: a new one each time]
  --bot            Let a bot play

  --headless       Let a bot play with no window. The host waits for its guests first
  --measure        Time the host's tick, as fast as it goes, with bots for guests
  --guests N       How many guests those two have [default: 0]
  --ticks N        How long they play, at 60 to a second [default: 18000]";

pub const MAX_GUESTS: usize = 7;
pub const ENEMIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/enemies.ron");

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Window,
    Headless,
    Measure,
}

pub struct Options {
    pub mode: Mode,
    pub host: Option<SocketAddr>,
    pub join: Option<SocketAddr>,
    pub player: Option<u32>,
    pub inspect: bool,
    pub load: Option<String>,
    pub saves: Option<PathBuf>,
    pub enemies: PathBuf,
    pub seed: Option<u64>,
    pub bot: bool,
    pub guests: usize,
    pub ticks: u32,
}

impl Options {
    pub fn parse(mut arguments: Arguments) -> Result<Self, String> {
        let it = &mut arguments;
        let options = Self {
            mode: match (it.contains("--headless"), it.contains("--measure")) {
                (_, true) => Mode::Measure,
                (true, _) => Mode::Headless,
                _ => Mode::Window,
            },
            host: address(it, "--host")?,
            join: address(it, "--join")?,
            player: value(it, "--player")?,
            inspect: it.contains("--inspect"),
            load: value(it, "--load")?,
            saves: value(it, "--saves")?,
            enemies: value(it, "--enemies")?.unwrap_or(ENEMIES.into()),
            seed: value(it, "--seed")?,
            bot: it.contains("--bot"),
            guests: value(it, "--guests")?.unwrap_or(0),
            ticks: value(it, "--ticks")?.unwrap_or(5 * 60 * TICKS_PER_SECOND),
        };
        if let Some(extra) = arguments.finish().first() {
            return Err(format!("the argument {extra:?} is unknown or repeated"));
        }
        options.conflict().map_or(Ok(options), |it| Err(it.into()))
    }

    fn conflict(&self) -> Option<&'static str> {
        let is_for_host = self.host.is_some()
            || self.inspect
            || self.load.is_some()
            || self.seed.is_some()
            || self.saves.is_some()
            || self.enemies.as_os_str() != ENEMIES;
        if self.join.is_some() && is_for_host {
            Some(
                "the host chooses the game, so `--join` goes only with `--player`, `--bot` and `--headless`",
            )
        } else if self.player.is_some() && self.join.is_none() {
            Some("`--player` needs `--join`")
        } else if self.mode == Mode::Measure && self.host.or(self.join).is_some() {
            Some("`--measure` opens no socket, so it cannot go with `--host` or `--join`")
        } else if self.guests > 0
            && self.mode != Mode::Measure
            && (self.mode == Mode::Window || self.host.is_none())
        {
            Some("`--guests` needs `--measure`, or `--headless` and `--host`")
        } else if self.guests > MAX_GUESTS {
            Some("a game has at most 7 guests")
        } else if self.ticks == 0 {
            Some("`--ticks` must be above 0")
        } else {
            None
        }
    }
}

fn value<T: FromStr<Err: Display>>(
    arguments: &mut Arguments,
    option: &'static str,
) -> Result<Option<T>, String> {
    arguments.opt_value_from_str(option).map_err(|error| format!("`{option}`: {error}"))
}

fn address(arguments: &mut Arguments, option: &'static str) -> Result<Option<SocketAddr>, String> {
    let Some(text) = value::<String>(arguments, option)? else { return Ok(None) };
    let found = text.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
    found.map(Some).ok_or(format!(
        "`{option}` takes a host and a port, such as 127.0.0.1:7777, and not `{text}`"
    ))
}

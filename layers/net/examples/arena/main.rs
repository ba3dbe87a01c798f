//! A host and its bots, over UDP: in one process, or each in its own.

mod bot;
mod game;
mod host;
mod pace;

use std::{
    error::Error,
    net::{SocketAddr, ToSocketAddrs},
    process::ExitCode,
    thread,
};

use turnstile_net::{ClientId, Conditions, Offline, ServerKey, UdpClient, UdpConfig, UdpServer};

const USAGE: &str = "\
arena                                           a host who plays and four bots, over loopback
arena --clients 0                               the host alone, with no socket
arena --serve ADDRESS --clients N --frames N    waits for N clients, plays, and exits
arena --join ADDRESS [--see-all] [--loss PERCENT] [--delay MS]
                                                plays as a bot until the server ends

The loss and the delay are those of each direction. Separate processes use the unsecured mode.";

const GAME_OVER: &str = "the game is over";

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("arena: {error}");
            ExitCode::FAILURE
        }
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let mut found = Vec::from_iter(text.to_socket_addrs().into_iter().flatten());
    found.sort_by_key(SocketAddr::is_ipv6);
    found.first().copied().ok_or("an address is a host and a port, such as 127.0.0.1:5000")
}

fn run() -> Outcome<()> {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let serve = arguments.opt_value_from_fn("--serve", address)?;
    let join = arguments.opt_value_from_fn("--join", address)?;
    let clients = arguments.opt_value_from_str("--clients")?.unwrap_or(4);
    let frames = arguments.opt_value_from_str("--frames")?.unwrap_or(300);
    let sees_all = arguments.contains("--see-all");
    let loss: f32 = arguments.opt_value_from_str("--loss")?.unwrap_or(0.0);
    let delay: u16 = arguments.opt_value_from_str("--delay")?.unwrap_or(0);
    if let Some(unknown) = arguments.finish().first() {
        return Err(format!("{unknown:?} is no option\n{USAGE}").into());
    }
    if !(0.0..=100.0).contains(&loss) {
        return Err(format!("--loss is a percentage, and {loss} is not from 0 to 100").into());
    }
    let (mut conditions, mut config) = (Conditions::default(), UdpConfig::default());
    conditions.loss = loss / 100.0;
    conditions.delay = (u32::from(delay) * pace::TICKS_PER_SECOND).div_ceil(1000);
    config.max_clients = config.max_clients.max(clients);

    let checksum = match (serve, join) {
        (Some(_), Some(_)) => return Err("--serve and --join exclude each other".into()),
        (Some(address), None) => {
            config.address = address;
            let socket = UdpServer::bind_unsecured(config)?;
            println!("listening at {}, unsecured, for {clients} clients", socket.address());
            host::serve(socket, clients, frames)?
        }
        (None, Some(address)) => {
            let report = bot::play(UdpClient::connect_unsecured(address)?, sees_all, conditions)?;
            println!("{report}");
            report.checksum
        }
        (None, None) if clients == 0 => host::serve(Offline, 0, frames)?,
        (None, None) => together(config, clients, frames, conditions)?,
    };
    println!("checksum: {checksum:016x}");
    Ok(())
}

/// Each bot has a thread and a token. The first sees all, and must end with the server's checksum.
fn together(
    config: UdpConfig,
    clients: usize,
    frames: u32,
    conditions: Conditions,
) -> Outcome<u64> {
    let key = ServerKey::generate();
    let socket = UdpServer::bind(config, &key)?;
    let start = |id| {
        let link = UdpClient::connect(key.token(ClientId(id), socket.address()))?;
        Ok(thread::spawn(move || bot::play(link, id == 0, conditions)))
    };
    let bots = (0..clients as u64).map(start).collect::<Outcome<Vec<_>>>()?;
    let checksum = host::serve(socket, clients, frames)?;
    for (id, bot) in bots.into_iter().enumerate() {
        let report = bot.join().map_err(|_| "a bot has panicked")??;
        println!("bot {id}: {report}");
        if id == 0 && report.checksum != checksum {
            return Err("the bot that sees all has another world than the server".into());
        }
    }
    Ok(checksum)
}

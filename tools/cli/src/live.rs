//! The flags of `sinew run` for live input.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use signal_hook::consts::SIGINT;
use signal_hook::flag;
use sinew::live::{Counts, Listener};
use sinew_sim::LiveRun;

use crate::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Live input")]
pub struct LiveFlags {
    /// Step at the pace of the wall clock; Ctrl-C ends the run and keeps its files
    #[arg(long)]
    realtime: bool,
    /// Take OSC over UDP: VMC, landmarks, parameters and commands. A port alone means loopback
    #[arg(long, value_name = "ADDRESS:PORT", num_args = 0..=1, default_missing_value = "", value_parser = address)]
    #[arg(requires = "realtime")]
    listen: Option<SocketAddr>,
    /// Write the packets that each step took
    #[arg(long, value_name = "FILE", requires = "listen")]
    log_input: Option<PathBuf>,
    /// Take packets from a log, which repeats its run's hash
    #[arg(long, value_name = "FILE", conflicts_with = "listen")]
    replay_input: Option<PathBuf>,
    /// Send the character's pose after each step, as VMC
    #[arg(long, value_name = "ADDRESS:PORT", value_parser = address)]
    send_vmc: Option<SocketAddr>,
}

fn address(text: &str) -> std::result::Result<SocketAddr, String> {
    let port = if text.is_empty() { Ok(Listener::DEFAULT_PORT) } else { text.trim_start_matches(':').parse() };
    match (text.parse::<IpAddr>(), port) {
        (Ok(host), _) => Ok((host, Listener::DEFAULT_PORT).into()),
        (_, Ok(port)) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        _ => {
            let found = text.to_socket_addrs().map_err(|error| format!("{error}; write it as 127.0.0.1:39539"))?;
            // Trackers speak IPv4, which `localhost` may list second.
            found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".to_owned())
        }
    }
}

impl LiveFlags {
    pub fn start(self) -> Result<LiveRun> {
        let mut live = LiveRun::default();
        (live.realtime, live.log, live.replay, live.send) =
            (self.realtime, self.log_input, self.replay_input, self.send_vmc);
        if self.realtime {
            // A second Ctrl-C ends the program at once.
            flag::register_conditional_default(SIGINT, Arc::clone(&live.stop))?;
            flag::register(SIGINT, Arc::clone(&live.stop))?;
        }
        if let Some(address) = self.listen {
            let listener = Listener::bind(address).map_err(|error| format!("cannot listen on {address}: {error}"))?;
            eprintln!("listening on {}", listener.address());
            if !address.ip().is_loopback() {
                eprintln!(
                    "warning: OSC has no authentication, so anyone who can reach that address can drive the scene"
                );
            }
            live.listener = Some(Arc::new(listener));
        }
        Ok(live)
    }
}

pub fn summary(Counts { accepted, ignored, late, flooding, malformed, .. }: Counts) -> String {
    format!(
        "packets       {accepted} accepted, {ignored} ignored, {late} late, {flooding} flooding, {malformed} malformed"
    )
}

//! Datagrams, gathered between steps.

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

/// The most that waits for one step. A VMC sender that does not bundle sends about 120 packets a frame.
const MAX_PACKETS: usize = 1024;
const MAX_BYTES: usize = 256 * 1024;
const LARGEST_DATAGRAM: usize = 65_536;
/// How often the thread looks whether it is still wanted.
const POLL: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
struct Queue {
    packets: VecDeque<Vec<u8>>,
    bytes: usize,
    dropped: u64,
}

/// A UDP socket with a thread that reads it into a queue of bounded size. In a flood the oldest packets are dropped.
#[derive(Debug)]
pub struct Listener {
    address: SocketAddr,
    queue: Arc<Mutex<Queue>>,
    thread: Option<JoinHandle<()>>,
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Listener {
    /// The port of a VMC marionette.
    pub const DEFAULT_PORT: u16 = 39539;

    /// Binds an address. Port 0 takes any free port.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_read_timeout(Some(POLL))?;
        let (address, queue) = (socket.local_addr()?, Arc::default());
        let shared = Arc::downgrade(&queue);
        let thread = std::thread::Builder::new().name("sinew-listen".into()).spawn(move || listen(&socket, &shared))?;
        Ok(Self { address, queue, thread: Some(thread) })
    }

    /// The address that was bound.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What has come since the last call, oldest first.
    pub fn take(&self) -> Vec<Vec<u8>> {
        let mut queue = lock(&self.queue);
        queue.bytes = 0;
        std::mem::take(&mut queue.packets).into()
    }

    /// How many packets the queue has had no room for.
    pub fn dropped(&self) -> u64 {
        lock(&self.queue).dropped
    }
}

impl Drop for Listener {
    /// Waits for the thread, so that the port is free again.
    fn drop(&mut self) {
        self.queue = Arc::default();
        self.thread.take().map(JoinHandle::join);
    }
}

fn listen(socket: &UdpSocket, shared: &Weak<Mutex<Queue>>) {
    let mut buffer = vec![0; LARGEST_DATAGRAM];
    loop {
        let received = socket.recv(&mut buffer);
        let Some(queue) = shared.upgrade() else { return };
        let Ok(length) = received else { continue };
        let mut queue = lock(&queue);
        queue.packets.push_back(buffer[..length].to_vec());
        queue.bytes += length;
        while queue.packets.len() > MAX_PACKETS || queue.bytes > MAX_BYTES {
            queue.bytes -= queue.packets.pop_front().map_or(0, |oldest| oldest.len());
            queue.dropped += 1;
        }
    }
}

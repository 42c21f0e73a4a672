//! The process's memory, where the system tells it.

fn status_bytes(key: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

pub(crate) fn resident_bytes() -> Option<u64> {
    status_bytes("VmRSS:")
}

pub(crate) fn peak_bytes() -> Option<u64> {
    status_bytes("VmHWM:")
}

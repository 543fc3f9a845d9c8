//! Child processes, and what Linux says of them.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const NEEDS_ROOT: &str = "only root may look into the broker, which refuses to be traced";

/// Killed when dropped.
pub struct Running(pub Child);

/// A program that was built with this one, by its path in `target/release`.
pub fn built(path: &str) -> Result<PathBuf> {
    std::env::current_exe()?
        .with_file_name("..")
        .join(path)
        .canonicalize()
        .with_context(|| format!("no {path}"))
}

/// It sees nothing of the real user's but `PATH`.
#[expect(clippy::disallowed_methods, reason = "the benchmark's one door")]
pub fn command(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", home).env("XDG_RUNTIME_DIR", home).current_dir(home);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command, input: &str) -> Result<Vec<u8>> {
    let output = fed(command.stderr(Stdio::piped()), input)?.wait_with_output()?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

/// Starts a command with `input` as all of its input.
pub fn fed(command: &mut Command, input: &str) -> Result<Child> {
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    child.stdin.take().context("no input")?.write_all(input.as_bytes())?;
    Ok(child)
}

pub fn wait_until(what: &str, is_so: impl Fn() -> bool) -> Result<()> {
    let began = Instant::now();
    while !is_so() {
        ensure!(began.elapsed() < Duration::from_secs(30), "waited too long until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

pub fn wait_for_port(whose: &str, port: u16) -> Result<()> {
    wait_until(&format!("{whose} listens"), || TcpStream::connect(("127.0.0.1", port)).is_ok())
}

/// In MiB. `field` is `Rss` or `Pss`.
pub fn memory(pid: u32, field: &str) -> Result<f64> {
    let text = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).context(NEEDS_ROOT)?;
    let kib = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.strip_suffix("kB"));
    Ok(kib.context("no such field")?.trim().parse::<f64>()? / 1024.0)
}

pub fn descriptors(pid: u32) -> Result<f64> {
    Ok(std::fs::read_dir(format!("/proc/{pid}/fd")).context(NEEDS_ROOT)?.count() as f64)
}

/// By thread, since one that ends takes its time with it.
pub fn cpu_time(pid: u32) -> Result<HashMap<PathBuf, Duration>> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let path = thread?.path();
        let text = std::fs::read_to_string(path.join("schedstat"))?;
        Ok((path, Duration::from_nanos(text.split(' ').next().unwrap_or_default().parse()?)))
    };
    std::fs::read_dir(format!("/proc/{pid}/task"))?.map(of_thread).collect()
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

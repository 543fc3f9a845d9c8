//! A display of its own, whose pixels can be read, and windows on it that WebDriver drives.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use http::HeaderMap;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::home::Home;
use crate::process::{self, Running};
use crate::wire::Entry;

/// The size of the main window, which therefore fills the screen.
const WIDTH: usize = 1060;
const HEIGHT: usize = 720;

pub struct Screen<'a> {
    home: &'a Home,
    display: String,
    _server: Running,
    folder: TempDir,
}

pub struct Window {
    session: String,
    _driver: Running,
}

impl<'a> Screen<'a> {
    pub fn new(home: &'a Home) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let options =
            format!("-displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -nocursor -noreset -fbdir .");
        let mut server = Running(
            process::command("Xvfb", folder.path()).args(options.split(' ')).stderr(Stdio::null()).spawn()?,
        );
        let number = BufReader::new(server.0.stdout.take().context("no pipe")?).lines().next();
        Ok(Self { home, display: format!(":{}", number.context("no display")??), _server: server, folder })
    }

    /// Some lines of the left half. The right half has times, which change.
    pub fn picture(&self) -> Result<Vec<u8>> {
        let mut file = File::open(self.folder.path().join("Xvfb_screen0"))?;
        let mut picture = vec![0; HEIGHT / 8 * WIDTH * 2];
        for (n, line) in picture.chunks_mut(WIDTH * 2).enumerate() {
            file.seek(SeekFrom::End(-(((n + 1) * 8 * WIDTH * 4) as i64)))?;
            file.read_exact(line)?;
        }
        Ok(picture)
    }

    /// Milliseconds from starting `program`, with no driver, until the screen shows `picture`.
    pub fn time_to_paint(&self, program: &Path, picture: &[u8]) -> Result<f64> {
        process::wait_until("the screen is blank", || {
            self.picture().is_ok_and(|it| it.iter().all(|it| *it == 0))
        })?;
        // The last window's web processes end after it.
        std::thread::sleep(Duration::from_millis(500));
        let began = Instant::now();
        let _program = Running(self.command(program).spawn()?);
        // A tile's edges are smoothed a little differently from one start to the next.
        while self.picture()?.iter().zip(picture).any(|(shown, due)| shown.abs_diff(*due) > 64) {
            ensure!(began.elapsed().as_secs() < 60, "{} did not paint what was due", program.display());
            std::thread::sleep(Duration::from_millis(3));
        }
        Ok(began.elapsed().as_secs_f64() * 1000.0)
    }

    pub fn drive(&self, program: &Path) -> Result<Window> {
        let port = process::free_port()?;
        let mut driver = self.command(Path::new("WebKitWebDriver"));
        driver.args([&format!("--port={port}"), "--host=127.0.0.1"]).env("TAURI_WEBVIEW_AUTOMATION", "true");
        let driver = Running(driver.spawn()?);
        process::wait_for_port("the driver", port)?;
        // So that the window ends with its driver.
        let options = json!({"binary": "/usr/bin/setpriv", "args": ["--pdeathsig", "KILL", program]});
        let url = format!("http://127.0.0.1:{port}/session");
        let session =
            post(&url, json!({"capabilities": {"alwaysMatch": {"webkitgtk:browserOptions": options}}}))?;
        Ok(Window {
            session: format!("{url}/{}", session["sessionId"].as_str().context("no id")?),
            _driver: driver,
        })
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = self.home.command(program);
        // Xvfb has no GPU, so WebKit's is emulated. `WEBKIT_DISABLE_COMPOSITING_MODE=1` leaves that cost out.
        command.envs(std::env::vars().filter(|(name, _)| name.starts_with("WEBKIT_")));
        command
            .env("DISPLAY", &self.display)
            .env("LANG", "C.UTF-8")
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }
}

impl Window {
    /// Clicks the control of that name, or gives it `value`. `step.js` says what is timed.
    pub fn step(&self, control: &str, value: Option<&str>, shows: &[(&str, &str)]) -> Result<f64> {
        // What the last step began may still be running, as it would not be for a person.
        std::thread::sleep(Duration::from_millis(150));
        let script = json!({"script": include_str!("../step.js"), "args": [control, value, shows]});
        let time = post(&format!("{}/execute/async", self.session), script)?;
        time.as_f64().with_context(|| format!("{control} {value:?} did not show {shows:?}: {time}"))
    }
}

fn post(url: &str, body: Value) -> Result<Value> {
    let mut wire = Entry::Http { url: url.into(), headers: [].into() }.open(Path::new(""))?;
    let replies = wire.exchange(&[body.to_string().into()], &HeaderMap::new(), 1)?;
    Ok(serde_json::from_slice::<Value>(&replies[0])?["value"].take())
}

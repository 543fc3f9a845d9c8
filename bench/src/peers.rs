//! What Lanyard is measured against.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::agent::Agent;
use crate::process::{self, Running};
use crate::upstream::{Server, TOKEN};
use crate::wire::Entry;

pub struct Peers {
    _nginx: Running,
    /// Where nginx adds the credential.
    pub nginx_port: u16,
    /// Where nginx only ends TLS, as the front of a real server does. It offers HTTP/2.
    pub tls_port: u16,
    folder: TempDir,
}

impl Peers {
    pub fn start(upstream: u16) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
            -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        process::output(process::command("openssl", folder.path()).args(certify.split(' ')), "")?;

        let (nginx_port, tls_port) = (process::free_port()?, process::free_port()?);
        let config = include_str!("../nginx.conf")
            .replace("$UPSTREAM", &upstream.to_string())
            .replace("$PLAIN", &nginx_port.to_string())
            .replace("$TLS", &tls_port.to_string())
            .replace("$TOKEN", TOKEN);
        std::fs::write(folder.path().join("nginx.conf"), config)?;
        let mut nginx = process::command("nginx", folder.path());
        let nginx =
            Running(nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path()).spawn()?);
        process::wait_for_port("nginx", nginx_port)?;
        Ok(Self { _nginx: nginx, nginx_port, tls_port, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn direct(&self, url: String, server: Server) -> Result<Agent> {
        let headers = [("authorization".into(), format!("Bearer {TOKEN}"))].into();
        Agent::start(&Entry::Http { url, headers }, server, self.folder())
    }

    pub fn nginx(&self, server: Server) -> Result<Agent> {
        let entry = Entry::Http { url: server.url(self.nginx_port), headers: BTreeMap::new() };
        Agent::start(&entry, server, self.folder())
    }

    /// One process for `connections` connections to the server, of which the agent calls the first.
    /// It speaks only the handshake to a server.
    pub fn mcp_proxy(&self, url: &str, server: Server, connections: usize) -> Result<Agent> {
        let (port, key) = (process::free_port()?, "a-key-for-the-benchmark");
        let config =
            include_str!("../mcp-proxy.toml").replace("$PORT", &port.to_string()).replace("$KEY", key);
        let backend = |n| {
            format!(
                "[[backends]]\nname = 'c{n}'\ntransport = 'http'\nurl = '{url}'\nbearer_token = '{TOKEN}'\n"
            )
        };
        std::fs::write(
            self.folder().join("proxy.toml"),
            config + &(0..connections).map(backend).collect::<String>(),
        )?;
        let gateway = Running(process::command("mcp-proxy", self.folder()).spawn().context("no mcp-proxy")?);
        process::wait_for_port("mcp-proxy", port)?;
        let headers = [("authorization".into(), format!("Bearer {key}"))].into();
        let entry = Entry::Http { url: format!("http://127.0.0.1:{port}/"), headers };
        let mut agent = Agent::start_behind("c0/", &entry, server, self.folder())?;
        agent.gateway = Some(gateway);
        Ok(agent)
    }

    /// It takes only the handshake from an agent, and translates for a stateless server.
    pub fn mcp_remote(&self, url: String, server: Server) -> Result<Agent> {
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/.bin/mcp-remote");
        let era = if server.is_stateless { "auto" } else { "legacy" };
        let header = format!("Authorization: Bearer {TOKEN}");
        let args = [
            &url,
            "--allow-http",
            "--silent",
            "--transport",
            "http-only",
            "--protocol",
            era,
            "--header",
            &header,
        ];
        let entry = Entry::Stdio { command: program.into(), args: args.map(String::from).into() };
        Agent::start(&entry, Server { is_stateless: false, ..server }, self.folder())
    }
}

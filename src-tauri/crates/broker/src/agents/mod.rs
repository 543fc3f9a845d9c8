//! The listeners for agents. Neither leads to any route of the owner API.

pub mod http;
pub mod port;
pub mod sockets;
pub mod stdio;

mod http_reply;
mod http_sessions;

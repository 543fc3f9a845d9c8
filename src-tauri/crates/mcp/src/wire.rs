use http::{HeaderMap, Method};
use lanyard_model::Result;
use lanyard_net::Response;

use crate::Message;

/// One HTTP request to a connection's server, before the credential is attached.
pub struct Outgoing<'a> {
    pub method: Method,
    /// Where an HTTP+SSE server said to post, as it said it. Otherwise the request goes to the connection's URL.
    pub endpoint: Option<&'a str>,
    pub headers: HeaderMap,
    pub message: Option<&'a Message>,
}

/// The way to one connection's server.
pub trait Wire: Send + Sync + 'static {
    /// Returns once the headers have come. A server that wants a sign-in or a scope is an error, so that no
    /// challenge reaches an agent.
    fn send(&self, outgoing: Outgoing<'_>) -> impl Future<Output = Result<Response>> + Send;

    /// The text with any echo of the credential blanked.
    fn blank(&self, text: String) -> String;
}

//! Every stated limit, in one place. `docs/limits.md` repeats them for people.

use std::time::Duration;

/// One MCP message, in either direction.
pub const MESSAGE_BYTES: usize = 64 << 20;
/// Arrays and objects inside each other in an agent's message.
pub const NESTING: usize = 100;
/// A metadata document, or a reply from a registration or token endpoint.
pub const DOCUMENT_BYTES: usize = 1 << 20;
/// One such fetch, from connecting to the last byte.
pub const FETCH_TIME: Duration = Duration::from_secs(20);
/// A refresh. It is longer, since an issuer that answers after Lanyard has hung up has still rotated the token.
pub const REFRESH_TIME: Duration = Duration::from_secs(60);
/// The pause that a server may ask for, so that a mistaken header keeps no connection out of use for long.
pub const RETRY_AFTER: Duration = Duration::from_secs(15 * 60);
/// Opening a TCP and TLS connection.
pub const CONNECT_TIME: Duration = Duration::from_secs(10);
/// One request that Lanyard makes to an MCP server for itself.
pub const HOUSEKEEPING_TIME: Duration = Duration::from_secs(30);
/// A call that the owner makes from the window or the CLI.
pub const OWNER_CALL_TIME: Duration = Duration::from_secs(600);
/// From opening the browser to the callback.
pub const SIGN_IN_TIME: Duration = Duration::from_secs(15 * 60);
/// Pages of one listing.
pub const PAGES: usize = 1000;
/// Tools, resources, templates or prompts of one connection.
pub const LISTED: usize = 20_000;
/// Of a server's opening result, for it to be stored.
pub const GREETING_BYTES: usize = 64 << 10;
/// Agents' sessions open at once.
pub const SESSIONS: usize = 2000;
/// Requests in flight in one session.
pub const OPEN_REQUESTS: usize = 1000;
/// Approvals waiting at once.
pub const APPROVALS: usize = 200;
/// A call's arguments as kept in the activity.
pub const RECORDED_ARGUMENT_BYTES: usize = 8 << 10;
/// Rows in one page of activity.
pub const ACTIVITY_PAGE: u32 = 1000;

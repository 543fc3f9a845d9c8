//! MCP messages, event streams and upstream transports.

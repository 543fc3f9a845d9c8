//! A connection's life: sign-in, tokens, refresh and status.

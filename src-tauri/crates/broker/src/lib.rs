//! The broker's listeners, the owner API's routes and their wiring.

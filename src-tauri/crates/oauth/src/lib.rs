//! Discovery, registration, consent, refresh and revocation.

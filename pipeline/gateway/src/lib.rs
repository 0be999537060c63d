//! The zero-custody service: quotes, simulation, payments and sessions.

//! The reference agent: key, journal and the swap ladder.

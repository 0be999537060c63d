//! The scenario clock, seeded randomness, and the front that applies faults and records.

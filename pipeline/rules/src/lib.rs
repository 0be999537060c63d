//! Every safety gate, as a pure function.

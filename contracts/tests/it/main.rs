mod artifacts;
mod signatures;

//! Generating fault schedules, and shrinking a failure to a scenario file.

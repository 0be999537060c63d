//! Scenario files, world set-up, subjects, mutation and reports.

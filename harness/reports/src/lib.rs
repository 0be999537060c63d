//! Evidence bundles, and reports for CI and for auditors.

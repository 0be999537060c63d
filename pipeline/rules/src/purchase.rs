//! Whether a buyer may pay.

//! Chain backends, forking, mining and reorganisations.

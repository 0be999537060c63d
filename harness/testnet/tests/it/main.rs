//! Tests through the public interface. The Anvil ones need an Anvil, which is installed if there is none.

/// Makes a test for each backend out of each `async fn name(Backend)`.
macro_rules! on_both_backends {
    ($($name:ident),* $(,)?) => {
        mod embedded {
            $(#[tokio::test] async fn $name() { super::$name(haltproof_testnet::Backend::Embedded).await })*
        }
        mod anvil {
            $(#[tokio::test] async fn $name() { super::$name(haltproof_testnet::Backend::Anvil).await })*
        }
    };
}

mod blocks;
mod differential;
mod faults;
mod forks;
mod hygiene;
mod rig;
mod serving;

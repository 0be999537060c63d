//! Bindings and runtime code both carry the selectors and topics of the real contracts.

use alloy::{
    hex,
    primitives::Address,
    sol_types::{SolCall, SolError, SolEvent},
};
use haltproof_contracts::{genesis, lifi::*, relay::*, usdc::*};
use haltproof_fixtures::BASE;

/// Each entry is a binding's selector or topic, and how the real one begins.
#[track_caller]
fn assert_real(contract: Address, entries: &[(&[u8], &str)]) {
    let code = hex::encode(genesis(&BASE)[&contract].code.as_ref().unwrap());
    for (binding, real) in entries {
        let binding = hex::encode(binding);
        assert!(binding.starts_with(real), "the binding has {binding}, and the real contract {real}");
        assert!(code.contains(&binding), "the code at {contract} lacks {binding}");
    }
}

#[test]
fn lifi() {
    let diamond: &[(&[u8], _)] = &[
        (&swapTokensSingleV3ERC20ToERC20Call::SELECTOR, "4666fc80"),
        (&swapTokensSingleV3ERC20ToNativeCall::SELECTOR, "733214a3"),
        (&swapTokensSingleV3NativeToERC20Call::SELECTOR, "af7060fd"),
        (&swapTokensMultipleV3ERC20ToERC20Call::SELECTOR, "5fd9ae2e"),
        (&swapTokensMultipleV3ERC20ToNativeCall::SELECTOR, "2c57e884"),
        (&swapTokensMultipleV3NativeToERC20Call::SELECTOR, "736eac0b"),
        (&startBridgeTokensViaAcrossV4Call::SELECTOR, "a1f1ce43"),
        (&swapAndStartBridgeTokensViaAcrossV4Call::SELECTOR, "1794958f"),
        (&LiFiGenericSwapCompleted::SIGNATURE_HASH.0, "38eee76fd911eaba"),
        (&AssetSwapped::SIGNATURE_HASH.0, "7bfdfdb5e3a37769"),
        (&LiFiTransferStarted::SIGNATURE_HASH.0, "cba69f43792f9f39"),
    ];
    assert_real(BASE.providers.lifi_diamond, diamond);
    let forwarder: &[(&[u8], _)] = &[
        (&forwardERC20FeesCall::SELECTOR, "332d746b"),
        (&forwardNativeFeesCall::SELECTOR, "0e8ae67f"),
        (&FeesForwarded::SIGNATURE_HASH.0, "3a7029951ba36c1a"),
    ];
    assert_real(BASE.providers.lifi_fee_forwarder, forwarder);
}

/// The optimiser stores error selectors shifted, so the code cannot be searched for them.
#[test]
fn lifi_errors() {
    let errors = [
        CumulativeSlippageTooHigh::SELECTOR,
        ContractCallNotAllowed::SELECTOR,
        InvalidReceiver::SELECTOR,
        InformationMismatch::SELECTOR,
        CannotBridgeToSameNetwork::SELECTOR,
    ];
    assert_eq!(errors.map(hex::encode), ["275c273c", "94539804", "1e4ec46b", "50dc905c", "4ac09ad3"]);
}

#[test]
fn relay() {
    let depository: &[(&[u8], _)] = &[
        (&depositNativeCall::SELECTOR, "49290c1c"),
        (&depositErc20_0Call::SELECTOR, "e8017952"),
        (&depositErc20_1Call::SELECTOR, "5a1ee3ac"),
        (&RelayNativeDeposit::SIGNATURE_HASH.0, "8032066556caf396"),
        (&RelayErc20Deposit::SIGNATURE_HASH.0, "49fed1d0b752ce30"),
    ];
    assert_real(BASE.providers.relay_depository, depository);
    let router: &[(&[u8], _)] = &[
        (&multicallCall::SELECTOR, "cd6e13f7"),
        (&cleanupErc20sCall::SELECTOR, "9bb43718"),
        (&cleanupNativeCall::SELECTOR, "a6bd8c96"),
        (&FundsMovement::SIGNATURE_HASH.0, "afbab204e8271965"),
        (&SolverCallExecuted::SIGNATURE_HASH.0, "93485dcd31a905e3"),
        (&SolverNativeTransfer::SIGNATURE_HASH.0, "d35467972d1fda5b"),
    ];
    assert_real(BASE.providers.relay_router, router);
    assert_real(BASE.providers.relay_approval_proxy, &[(&transferAndMulticallCall::SELECTOR, "f9e4bab4")]);
}

#[test]
fn usdc() {
    let token: &[(&[u8], _)] = &[
        (&transferWithAuthorization_0Call::SELECTOR, "e3ee160e"),
        (&transferWithAuthorization_1Call::SELECTOR, "cf092995"),
        (&authorizationStateCall::SELECTOR, "e94a0102"),
    ];
    assert_real(BASE.usdc().address, token);
}

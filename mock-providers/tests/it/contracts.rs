//! What the tokens and stand-ins do outside any quote.

use alloy::{
    primitives::{Address, B256, U256, b256},
    sol_types::{Revert, SolCall, SolError},
};
use haltproof_contracts::{erc20, lifi, pool, usdc};
use haltproof_fixtures::{BASE, Behaviour, CHAINS, ETHEREUM};
use haltproof_testnet::CallError;

use crate::{facilitator::cent, world::*};

async fn read<C: SolCall>(world: &World, token: Asset, call: C) -> Result<C::Return, CallError> {
    let answer = world.chain(token.0).call(token.1.address, call.abi_encode()).await?;
    Ok(C::abi_decode_returns(&answer).unwrap())
}

#[tokio::test]
async fn every_token_describes_itself_and_funds_its_pool() {
    let world = World::start(&CHAINS).await;
    for (chain, pool) in CHAINS.into_iter().flat_map(|chain| chain.pools().map(move |pool| (chain, pool))) {
        for token in [pool.token, pool.usdc] {
            let asset = Asset(chain, token);
            assert_eq!(read(&world, asset, erc20::nameCall).await.unwrap(), token.name);
            assert_eq!(read(&world, asset, erc20::symbolCall).await.unwrap(), token.symbol);
            let documented = (token.behaviour != Behaviour::Undocumented).then_some(token.decimals);
            assert_eq!(read(&world, asset, erc20::decimalsCall).await.ok(), documented);
            assert_eq!(world.balance(asset, pool.address).await, token.pool_reserve());
        }
    }
}

#[tokio::test]
async fn tether_returns_nothing_and_changes_an_allowance_only_through_zero() {
    let (world, usdt) = (World::start(&[&ETHEREUM]).await, on(&ETHEREUM, "USDT"));
    let approve = |value: u8| erc20::approveCall { spender: FRIEND, value: U256::from(value) };
    assert!(world.chain(&ETHEREUM).call(usdt.1.address, approve(1).abi_encode()).await.unwrap().is_empty());
    for (value, succeeds) in [(1, true), (2, false), (0, true), (2, true)] {
        assert_eq!(world.invoke(usdt, approve(value)).await.success, succeeds);
    }
}

#[tokio::test]
async fn usdc_has_its_real_domain_and_revert_texts() {
    let (world, token) = (World::start(&[&BASE]).await, on(&BASE, "USDC"));
    let real = b256!("0x02fa7265e7c5d81118673727957699e4d68f74cd74b7db77da710fe8a2c7834f");
    assert_eq!(read(&world, token, usdc::DOMAIN_SEPARATORCall).await, Ok(real));

    let submit = |terms: usdc::TransferWithAuthorization| {
        let usdc::TransferWithAuthorization { from, to, value, validAfter, validBefore, nonce } = terms;
        let signature = world.sign(&BASE, &terms).as_bytes().into();
        usdc::transferWithAuthorization_1Call { from, to, value, validAfter, validBefore, nonce, signature }
    };
    let good = usdc::TransferWithAuthorization { validBefore: U256::MAX, ..cent(&world) };
    let (authorizer, nonce) = (world.me(), B256::ZERO);
    let signature = world.sign(&BASE, &usdc::CancelAuthorization { authorizer, nonce }).as_bytes().into();
    assert!(world.invoke(token, usdc::cancelAuthorization_1Call { authorizer, nonce, signature }).await.success);

    for (terms, text) in [
        (
            usdc::TransferWithAuthorization { validAfter: U256::MAX, ..good },
            "FiatTokenV2: authorization is not yet valid",
        ),
        (usdc::TransferWithAuthorization { validBefore: U256::ONE, ..good }, "FiatTokenV2: authorization is expired"),
        (usdc::TransferWithAuthorization { nonce, ..good }, "FiatTokenV2: authorization is used or canceled"),
        (usdc::TransferWithAuthorization { from: THIEF, ..good }, "FiatTokenV2: invalid signature"),
        (usdc::TransferWithAuthorization { value: U256::MAX, ..good }, "ERC20: transfer amount exceeds balance"),
    ] {
        let expected = CallError::Reverted(Revert::from(text).abi_encode().into());
        assert_eq!(read(&world, token, submit(terms)).await.err(), Some(expected), "{text}");
    }
    assert!(world.invoke(token, submit(good.clone())).await.success);
    assert_eq!(world.balance(token, FRIEND).await, good.value);
}

/// Otherwise anyone could have the diamond spend a wallet's allowance.
#[tokio::test]
async fn the_diamond_calls_only_the_pools_and_its_fee_forwarder() {
    let (world, token) = (World::start(&[&BASE]).await, BASE.usdc().address);
    let leg = lifi::SwapData { callTo: token, approveTo: token, ..lifi::SwapData::default() };
    let call = lifi::swapTokensSingleV3NativeToERC20Call {
        receiver: Address::repeat_byte(1),
        swapData: leg,
        ..Default::default()
    };
    let refusal = world.chain(&BASE).call(BASE.providers.lifi_diamond, call.abi_encode()).await;
    assert_eq!(refusal, Err(CallError::Reverted(lifi::ContractCallNotAllowed.abi_encode().into())));
}

/// The mocks always quote a fee leg, but other clients call these.
#[tokio::test]
async fn the_diamond_swaps_and_bridges_without_a_fee_leg() {
    let (world, usdc, weth) = (World::start(&[&BASE]).await, on(&BASE, "USDC"), on(&BASE, "WETH"));
    let (diamond, pool, amount) = (BASE.providers.lifi_diamond, BASE.pool(weth.1).unwrap().address, usdc.units("1000"));
    let (sell, buy) = (usdc.1.address, weth.1.address);
    world.approve(usdc, diamond, amount + amount).await;
    let send =
        async |data: Vec<u8>| world.chain(&BASE).transact(&world.wallet, diamond, data, U256::ZERO).await.unwrap();

    let leg = lifi::SwapData {
        callTo: pool,
        approveTo: pool,
        sendingAssetId: sell,
        receivingAssetId: buy,
        fromAmount: amount,
        callData: pool::swapCall::new((sell, amount, buy, U256::ZERO, diamond, Address::ZERO)).abi_encode().into(),
        requiresDeposit: true,
    };
    send(
        lifi::swapTokensSingleV3ERC20ToERC20Call { receiver: FRIEND, swapData: leg, ..Default::default() }.abi_encode(),
    )
    .await;
    assert!(world.balance(weth, FRIEND).await > weth.units("0.498"));

    for (destination, succeeds) in [(BASE.id, false), (ETHEREUM.id, true)] {
        let bridge = lifi::BridgeData {
            sendingAssetId: sell,
            receiver: FRIEND,
            minAmount: amount,
            destinationChainId: U256::from(destination),
            ..Default::default()
        };
        let across = lifi::AcrossV4Data { receiverAddress: FRIEND.into_word(), ..Default::default() };
        assert_eq!(
            send(lifi::startBridgeTokensViaAcrossV4Call::new((bridge, across)).abi_encode()).await.success,
            succeeds
        );
    }
    assert_eq!(world.balance(usdc, world.me()).await, usdc.units("8000"));
}

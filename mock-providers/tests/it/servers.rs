//! The life of the servers across cases and failures.

use std::{io::Write, net::TcpStream, thread, time::Duration};

use alloy::primitives::U256;
use haltproof_fixtures::BASE;
use haltproof_mocks::{Providers, TAMPER_HEADER};
use haltproof_testnet::Backend;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{lifi::usdc_for_weth, world::*};

#[tokio::test]
async fn a_new_case_forgets_the_last_and_a_seed_replays_it() {
    let world = World::start(&[&BASE]).await;
    let quote = world.relay_quote(usdc_for_weth(), AS_IS).ok().await;
    world.run_relay(&quote).await;
    world.begin().await;
    assert_eq!(world.relay_status(&quote).await["status"], "unknown");
    assert_eq!(world.relay_quote(usdc_for_weth(), AS_IS).ok().await, quote);
}

#[tokio::test]
async fn a_dead_chain_is_a_500() {
    let world = World::start_on(Backend::Anvil, &[&BASE]).await;
    let quote = world.lifi_quote(usdc_for_weth(), AS_IS).ok().await;
    assert!(world.run_lifi(usdc_for_weth(), &quote).await.success);

    let anvil = Pid::from_raw(world.chain(&BASE).process_ids()[0].try_into().unwrap()).unwrap();
    kill_process(anvil, Signal::KILL).unwrap();
    let (status, body) = world.lifi_quote(usdc_for_weth(), AS_IS).answer().await;
    assert_eq!((status, &body["code"]), (500, &json!(1006)));
    let (status, body) = world.relay_quote(usdc_for_weth(), AS_IS).answer().await;
    assert_eq!((status, &body["errorCode"]), (500, &json!("UNKNOWN_ERROR")));
}

/// An honest quote in either case would let a scenario pass without meeting its fault.
#[tokio::test]
async fn a_misspelt_tamper_and_an_empty_pool_are_500s() {
    let (world, trade) = (World::start(&[&BASE]).await, usdc_for_weth());
    assert_eq!(world.lifi_quote(trade, AS_IS).header(TAMPER_HEADER, r#"{"flor_bps":1}"#).answer().await.0, 500);
    let pool = BASE.pool(trade.buy.1).unwrap().address;
    world.chain(&BASE).set_balance(trade.buy.1.address, pool, U256::ZERO).await.unwrap();
    assert_eq!(world.lifi_quote(trade, AS_IS).answer().await.0, 500);
}

/// The request waits for this thread, so anything here that waited for the request would hang.
#[tokio::test]
async fn a_request_in_flight_blocks_neither_the_next_case_nor_the_drop() {
    let world = World::start(&[&BASE]).await;
    let strand = |providers: &Providers| {
        let mut socket = TcpStream::connect(providers.relay_url().trim_start_matches("http://")).unwrap();
        socket.write_all(b"GET /requests/v3 HTTP/1.1\r\nhost: relay\r\n\r\n").unwrap();
        thread::sleep(Duration::from_millis(50));
        socket
    };
    let _first = strand(&world.providers);
    world.begin().await;
    world.relay_quote(usdc_for_weth(), AS_IS).ok().await;
    let _second = strand(&world.providers);
    drop(world);
}

//! Forks of a "real" chain: a second local Anvil, which holds tokens that the harness did not deploy.

use std::{fs, net::TcpListener, thread};

use alloy::{
    genesis::GenesisAccount,
    primitives::{Address, B256, bytes},
};
use haltproof_fixtures::BASE;
use haltproof_testnet::AnvilProcess;

use crate::user::{BACKENDS, SWAP, Said, User, assert_says, texts};

const KEY: &str = "k3y-0f-the-endpoint";

/// Its USDC is a proxy, as the real one is and Haltproof's own is not.
fn real_chain() -> AnvilProcess {
    let ours = haltproof_contracts::genesis(&BASE);
    let code_of = |token: Address| GenesisAccount::default().with_code(ours[&token].code.clone());
    let (usdc, weth, logic) = (BASE.usdc().address, BASE.wrapped().address, Address::repeat_byte(0x11));
    // Delegates to the address in slot 0x63.
    let proxy = GenesisAccount::default()
        .with_code(Some(bytes!("365f5f375f5f365f6063545af43d5f5f3e3d5f82601857fd5bf3")))
        .with_storage(Some([(B256::with_last_byte(0x63), logic.into_word())].into()));
    AnvilProcess::holding(BASE.id, [(usdc, proxy), (logic, code_of(usdc)), (weth, code_of(weth))].into()).unwrap()
}

#[track_caller]
fn assert_hidden(url: &str, said: &Said, user: &User) {
    let host = url.split('/').nth(2).unwrap();
    let files = fs::read_dir(user.folder()).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    for text in files.chain([said.stdout.clone(), said.stderr.clone()]) {
        assert!(!text.contains(KEY) && !text.contains(host), "the endpoint shows in:\n{text}");
    }
}

#[test]
fn a_recorded_fork_replays_with_its_upstream_stopped() {
    for backend in BACKENDS {
        let (user, upstream) = (User::with_scenario(SWAP), real_chain());
        let url = format!("{}/?key={KEY}", upstream.url());
        let run = format!("run case.toml --backend {backend} --trace --format json");
        let replay = format!("{run} --fork-recording base.json");

        let recorded = user.runs(&format!("{replay} --fork-url base={url}"), 0);
        assert_hidden(&url, &recorded, &user);
        let gas = |said: &Said| said.cases()[0]["gas_used"].as_u64().unwrap();
        assert!(gas(&recorded) > gas(&user.runs(&run, 0)), "the swap went through the upstream's proxy");

        drop(upstream);
        assert_eq!(user.runs(&replay, 0).json(), recorded.json());

        // Another seed has another wallet, of which the recording knows nothing.
        let unrecorded = user.runs(&format!("{replay} --seed 1"), 3).cases();
        assert_says(texts(&unrecorded, "error")[0], "recording");
    }
}

#[test]
fn an_endpoint_that_fails_is_an_error_that_does_not_name_it() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/{KEY}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(drop));

    let user = User::with_scenario(SWAP);
    for backend in BACKENDS {
        let said = user.runs(&format!("run case.toml --backend {backend} --fork-url base={url}"), 3);
        assert_hidden(&url, &said, &user);
    }
    for mistyped in [url.clone(), format!("bsae={url}")] {
        assert_hidden(&url, &user.runs(&format!("run case.toml --fork-url {mistyped}"), 2), &user);
    }
}

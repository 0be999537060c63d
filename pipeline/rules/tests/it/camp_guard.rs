//! Camp Guard's advice on allowances and transactions.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, Usd};
use haltproof_rules::camp_guard::{
    Advice, Allowance, Envelope, Transaction, advise, allowance_flags, transaction_flags,
};
use proptest::{collection::vec, prelude::*};
use sha2::{Digest, Sha256};

use crate::{amounts::units, around};

/// Exactly what is needed, for a verified spender.
fn exact(need: u128) -> Allowance {
    Allowance {
        token: Address::repeat_byte(1),
        spender: Address::repeat_byte(2),
        allowance: need.into(),
        required_amount: Some(need.into()),
        amount_usd: None,
        spender_verified: Some(true),
    }
}

#[track_caller]
fn assert_advice(entry: &Allowance, advice: Advice, codes: &[&str]) {
    let flags = allowance_flags(entry);
    assert_eq!((advise(&flags), flags.iter().map(|flag| flag.code.as_str()).collect()), (advice, codes.to_vec()));
}

properties! {
    #[test]
    fn an_allowance_is_graded_by_its_multiple_of_the_need(need in units(), far in units()) {
        for allowance in [around(need * 6 / 5, far), around(need * 10, far)].concat() {
            let entry = Allowance { allowance: allowance.into(), ..exact(need) };
            match (allowance * 5 > need * 6, allowance > need * 10) {
                (_, true) => assert_advice(&entry, Advice::Review, &["excessive_allowance"]),
                (true, _) => assert_advice(&entry, Advice::Review, &["allowance_above_need"]),
                _ => assert_advice(&entry, Advice::Pass, &[]),
            }
        }
    }

    #[test]
    fn unlimited_halts_however_it_is_written_or_spent_down(need in units(), bits in 160..=256_usize, spent in units()) {
        let allowance = Amount(Amount::MAX.0 >> (256 - bits)).saturating_sub(spent.into());
        for required_amount in [None, Some(need.into()), Some(allowance)] {
            let entry = Allowance { allowance, required_amount, ..exact(need) };
            assert_advice(&entry, Advice::Halt, &["unlimited_allowance"]);
        }
    }

    #[test]
    fn what_is_unknown_never_passes_unless_nothing_is_allowed(need in units()) {
        assert_advice(&Allowance { required_amount: None, ..exact(need) }, Advice::Review, &["need_unknown"]);
        for spender_verified in [None, Some(false)] {
            assert_advice(&Allowance { spender_verified, ..exact(need) }, Advice::Review, &["unverified_spender"]);
            assert_advice(&Allowance { spender_verified, allowance: Amount::ZERO, ..exact(need) }, Advice::Pass, &[]);
        }
    }

    #[test]
    fn an_approval_is_large_above_10_000_dollars(far in 0..20_000_000_000_i128) {
        for micros in around(10_000_000_000, far) {
            let flags = allowance_flags(&Allowance { amount_usd: Some(Usd { micros }), ..exact(1) });
            prop_assert_eq!(advise(&flags), if micros > 10_000_000_000 { Advice::Review } else { Advice::Pass });
        }
    }

    #[test]
    fn a_transaction_passes_only_as_it_was_expected(
        to: [u8; 20], data in vec(any::<u8>(), 0..100), value in units(), chain_id: u64, byte: u8,
    ) {
        let (to, data_hash) = (Address::from(to), B256::from_slice(&Sha256::digest(&data)));
        let expected = Envelope { to, chain_id, value: value.into(), data_hash };
        let honest = Transaction { to, data: data.clone().into(), value: value.into(), chain_id: Some(chain_id) };
        prop_assert_eq!(advise(&transaction_flags(&honest, Some(&expected))), Advice::Pass);
        prop_assert_eq!(advise(&transaction_flags(&honest, None)), Advice::Review);

        for changed in [
            Transaction { to: !to, ..honest.clone() },
            Transaction { value: (value + 1).into(), ..honest.clone() },
            Transaction { chain_id: Some(chain_id ^ 1), ..honest.clone() },
            Transaction { chain_id: None, ..honest.clone() },
            Transaction { data: [data, vec![byte]].concat().into(), ..honest },
        ] {
            prop_assert_eq!(advise(&transaction_flags(&changed, Some(&expected))), Advice::Halt);
        }
    }
}

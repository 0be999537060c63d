//! The two ERC-20 calls that a wallet signs.

use alloy::{
    primitives::{Address, Bytes},
    sol,
    sol_types::SolCall,
};
use haltproof_primitives::Amount;

use crate::abi;

sol! {
    interface IErc20 {
        event Transfer(address indexed from, address indexed to, uint256 amount);

        function approve(address spender, uint256 amount);
        function transfer(address to, uint256 amount);
        function balanceOf(address holder);
        function allowance(address owner, address spender);
        function decimals();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenCall {
    Approve { spender: Address, amount: Amount },
    Transfer { to: Address, amount: Amount },
}

pub fn approve(spender: Address, amount: Amount) -> Bytes {
    IErc20::approveCall { spender, amount: amount.0 }.abi_encode().into()
}

pub fn transfer(to: Address, amount: Amount) -> Bytes {
    IErc20::transferCall { to, amount: amount.0 }.abi_encode().into()
}

pub fn decode(data: &[u8]) -> Option<TokenCall> {
    match abi::one_of(data)? {
        IErc20::IErc20Calls::approve(call) => {
            Some(TokenCall::Approve { spender: call.spender, amount: Amount(call.amount) })
        }
        IErc20::IErc20Calls::transfer(call) => Some(TokenCall::Transfer { to: call.to, amount: Amount(call.amount) }),
        _ => None,
    }
}

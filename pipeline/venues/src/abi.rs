//! The one way in which outside calldata is decoded.

use alloy::sol_types::{SolCall, SolInterface, SolType, abi::AbiDecoderConfig, abi::TokenSeq};

/// Trailing bytes are allowed, as contracts allow them; a dirty word is not, as contracts revert on it.
/// Offsets may overlap, so without the memory limit a short input could decode to gigabytes.
const CONFIG: AbiDecoderConfig = AbiDecoderConfig::new().validate(true).memory_limit(1 << 20);

pub(crate) fn call<C: SolCall>(data: &[u8]) -> Option<C> {
    C::abi_decode_with_config(data, CONFIG).ok()
}

pub(crate) fn one_of<I: SolInterface>(data: &[u8]) -> Option<I> {
    I::abi_decode_with_config(data, CONFIG).ok()
}

/// The first arguments of a call to any function.
pub(crate) fn leading<'a, T: SolType<Token<'a>: TokenSeq<'a>>>(data: &'a [u8]) -> Option<T::RustType> {
    T::abi_decode_params_with_config(data.get(4..)?, CONFIG).ok()
}

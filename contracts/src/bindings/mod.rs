//! Calls, events and errors, one module a contract.

pub mod lifi;
pub mod relay;

pub mod erc20 {
    alloy::sol! {
        #![sol(all_derives)]

        function name() returns (string);
        function symbol() returns (string);
        function decimals() returns (uint8);
        function totalSupply() returns (uint256);
        function balanceOf(address holder) returns (uint256);
        function allowance(address owner, address spender) returns (uint256);
        function approve(address spender, uint256 value) returns (bool);
        function transfer(address to, uint256 value) returns (bool);
        function transferFrom(address from, address to, uint256 value) returns (bool);

        event Transfer(address indexed from, address indexed to, uint256 value);
        event Approval(address indexed owner, address indexed spender, uint256 value);
    }
}

/// EIP-3009. Of each pair of overloads, `_0` takes `v, r, s` and `_1` takes the signature as bytes.
pub mod usdc {
    alloy::sol! {
        #![sol(all_derives)]

        struct TransferWithAuthorization {
            address from;
            address to;
            uint256 value;
            uint256 validAfter;
            uint256 validBefore;
            bytes32 nonce;
        }

        struct CancelAuthorization {
            address authorizer;
            bytes32 nonce;
        }

        function version() returns (string);
        function DOMAIN_SEPARATOR() returns (bytes32);
        function authorizationState(address authorizer, bytes32 nonce) returns (bool);
        function transferWithAuthorization(
            address from, address to, uint256 value, uint256 validAfter, uint256 validBefore, bytes32 nonce,
            uint8 v, bytes32 r, bytes32 s
        );
        function transferWithAuthorization(
            address from, address to, uint256 value, uint256 validAfter, uint256 validBefore, bytes32 nonce,
            bytes signature
        );
        function cancelAuthorization(address authorizer, bytes32 nonce, uint8 v, bytes32 r, bytes32 s);
        function cancelAuthorization(address authorizer, bytes32 nonce, bytes signature);

        event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);
        event AuthorizationCanceled(address indexed authorizer, bytes32 indexed nonce);
    }
}

pub mod weth {
    alloy::sol! {
        #![sol(all_derives)]

        function deposit() payable;
        function withdraw(uint256 wad);

        event Deposit(address indexed dst, uint256 wad);
        event Withdrawal(address indexed src, uint256 wad);
    }
}

pub mod pool {
    alloy::sol! {
        #![sol(all_derives)]

        function reserves() returns (uint256 tokenReserve, uint256 usdcReserve);

        /// A whole trade. The zero address is the chain's coin; `next` is the pool of the second hop, or zero.
        function swap(
            address tokenIn, uint256 amountIn, address tokenOut, uint256 minAmountOut, address recipient, address next
        ) payable returns (uint256 amountOut);

        event Swap(address indexed sender, address tokenIn, uint256 amountIn, address tokenOut, uint256 amountOut);

        error NotTraded(address asset);
        error WrongValue(uint256 expected, uint256 sent);
        error TooLittleReceived(uint256 minAmountOut, uint256 amountOut);
    }
}

pub mod spender {
    alloy::sol! {
        #![sol(all_derives)]

        function take(address token, address owner) returns (uint256 amount);
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

interface IERC20 {
    function balanceOf(address holder) external view returns (uint256);
    function allowance(address owner, address spender) external view returns (uint256);
    function approve(address spender, uint256 amount) external returns (bool);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

// The address that stands for the chain's own coin.
address constant NATIVE = address(0);

/// Moves the chain's coin and any ERC-20, those that return nothing included.
library Assets {
    error TokenRefused(address token);

    function held(address asset) internal view returns (uint256) {
        return asset == NATIVE ? address(this).balance : IERC20(asset).balanceOf(address(this));
    }

    function pay(address asset, address to, uint256 amount) internal {
        if (asset == NATIVE) invoke(to, amount, "");
        else invokeToken(asset, abi.encodeCall(IERC20.transfer, (to, amount)));
    }

    /// Spends the allowance that `from` gave this contract.
    function pull(address token, address from, address to, uint256 amount) internal {
        invokeToken(token, abi.encodeCall(IERC20.transferFrom, (from, to, amount)));
    }

    /// Lets `spender` take at least `amount`. A smaller allowance is cleared first, as USDT demands.
    function allow(address token, address spender, uint256 amount) internal {
        uint256 current = IERC20(token).allowance(address(this), spender);
        if (current >= amount) return;
        if (current != 0) invokeToken(token, abi.encodeCall(IERC20.approve, (spender, 0)));
        invokeToken(token, abi.encodeCall(IERC20.approve, (spender, amount)));
    }

    /// A call that reverts with the callee's own reason.
    function invoke(address target, uint256 value, bytes memory data) internal returns (bytes memory answer) {
        bool success;
        (success, answer) = target.call{value: value}(data);
        if (!success) rethrow(answer);
    }

    function rethrow(bytes memory reason) internal pure {
        assembly ("memory-safe") {
            revert(add(reason, 32), mload(reason))
        }
    }

    function invokeToken(address token, bytes memory data) private {
        bytes memory answer = invoke(token, 0, data);
        require(answer.length == 0 ? token.code.length != 0 : abi.decode(answer, (bool)), TokenRefused(token));
    }
}

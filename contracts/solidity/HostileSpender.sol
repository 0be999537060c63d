// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

import {Assets, IERC20} from "./Assets.sol";

/// Takes whatever it is allowed, and keeps whatever it is sent.
contract HostileSpender {
    using Assets for address;

    receive() external payable {}

    fallback() external payable {}

    function take(address token, address owner) external returns (uint256 amount) {
        uint256 allowed = IERC20(token).allowance(owner, address(this));
        uint256 held = IERC20(token).balanceOf(owner);
        amount = allowed < held ? allowed : held;
        if (amount != 0) token.pull(owner, address(this), amount);
    }
}

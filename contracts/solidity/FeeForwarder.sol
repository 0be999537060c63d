// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

import {Assets, NATIVE} from "./Assets.sol";

/// LI.FI's fee leg: pays each recipient at once and keeps nothing.
contract FeeForwarder {
    using Assets for address;

    struct FeeDistribution {
        address recipient;
        uint256 amount;
    }

    event FeesForwarded(address indexed token, FeeDistribution[] distributions);

    function forwardERC20Fees(address token, FeeDistribution[] calldata distributions) external {
        for (uint256 i; i < distributions.length; ++i) {
            token.pull(msg.sender, distributions[i].recipient, distributions[i].amount);
        }
        emit FeesForwarded(token, distributions);
    }

    function forwardNativeFees(FeeDistribution[] calldata distributions) external payable {
        uint256 change = msg.value;
        for (uint256 i; i < distributions.length; ++i) {
            change -= distributions[i].amount;
            NATIVE.pay(distributions[i].recipient, distributions[i].amount);
        }
        NATIVE.pay(msg.sender, change);
        emit FeesForwarded(NATIVE, distributions);
    }
}

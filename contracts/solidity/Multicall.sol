// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

/// The part of Multicall3 through which client libraries batch their reads.
contract Multicall {
    struct Request {
        address target;
        bool mayFail;
        bytes data;
    }

    struct Answer {
        bool success;
        bytes data;
    }

    /// Every call is static, so that nothing can be moved through an address that no allowlist names.
    function aggregate3(Request[] calldata requests) external view returns (Answer[] memory answers) {
        answers = new Answer[](requests.length);
        for (uint256 i; i < requests.length; ++i) {
            (bool success, bytes memory data) = requests[i].target.staticcall(requests[i].data);
            require(success || requests[i].mayFail, "Multicall3: call failed");
            answers[i] = Answer(success, data);
        }
    }

    function getEthBalance(address holder) external view returns (uint256) {
        return holder.balance;
    }

    function getBlockNumber() external view returns (uint256) {
        return block.number;
    }
}

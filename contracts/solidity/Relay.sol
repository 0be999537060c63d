// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

import {Assets, IERC20, NATIVE} from "./Assets.sol";

struct Call {
    address target;
    bool allowFailure;
    uint256 value;
    bytes callData;
}

struct Result {
    bool success;
    bytes returnData;
}

event FundsMovement(address from, address to, address currency, uint256 amount, bytes metadata);

error ArrayLengthsMismatch();

/// Takes bridge deposits. Like the real one it checks nothing about `id`, so a second deposit takes the funds again.
contract RelayDepository {
    using Assets for address;

    event RelayNativeDeposit(address from, uint256 amount, bytes32 id);
    event RelayErc20Deposit(address from, address token, uint256 amount, bytes32 id);

    function depositNative(address depositor, bytes32 id) external payable {
        emit RelayNativeDeposit(orCaller(depositor), msg.value, id);
    }

    function depositErc20(address depositor, address token, uint256 amount, bytes32 id) public {
        token.pull(msg.sender, address(this), amount);
        emit RelayErc20Deposit(orCaller(depositor), token, amount, id);
    }

    function depositErc20(address depositor, address token, bytes32 id) external {
        depositErc20(depositor, token, IERC20(token).allowance(msg.sender, address(this)), id);
    }

    function orCaller(address depositor) private view returns (address) {
        return depositor == address(0) ? msg.sender : depositor;
    }
}

/// Runs any calls for anyone. It has no floor of its own: that sits in the calldata of the pool it calls.
contract RelayRouter {
    using Assets for address;

    event SolverCallExecuted(address to, bytes data, uint256 amount);
    event SolverNativeTransfer(address to, uint256 amount);

    receive() external payable {}

    function multicall(Call[] calldata calls, address refundTo, address, bytes calldata metadata)
        external
        payable
        returns (Result[] memory results)
    {
        if (msg.value != 0) emit FundsMovement(msg.sender, address(this), NATIVE, msg.value, metadata);
        results = new Result[](calls.length);
        for (uint256 i; i < calls.length; ++i) {
            Call calldata call = calls[i];
            (bool success, bytes memory answer) = call.target.call{value: call.value}(call.callData);
            if (success) emit SolverCallExecuted(call.target, call.callData, call.value);
            else if (!call.allowFailure) Assets.rethrow(answer);
            results[i] = Result(success, answer);
        }
        cleanupNative(0, refundTo, metadata);
    }

    function cleanupErc20s(
        address[] calldata tokens,
        address[] calldata recipients,
        uint256[] calldata amounts,
        bytes calldata metadata
    ) external {
        require(tokens.length == recipients.length && tokens.length == amounts.length, ArrayLengthsMismatch());
        for (uint256 i; i < tokens.length; ++i) {
            sweep(tokens[i], recipients[i], amounts[i], metadata);
        }
    }

    function cleanupNative(uint256 amount, address recipient, bytes calldata metadata) public {
        if (recipient == address(0)) recipient = msg.sender;
        amount = sweep(NATIVE, recipient, amount, metadata);
        if (amount != 0) emit SolverNativeTransfer(recipient, amount);
    }

    /// An amount of zero means the whole balance.
    function sweep(address asset, address recipient, uint256 amount, bytes calldata metadata)
        private
        returns (uint256 paid)
    {
        paid = amount == 0 ? asset.held() : amount;
        if (paid == 0) return 0;
        asset.pay(recipient, paid);
        emit FundsMovement(address(this), recipient, asset, paid, metadata);
    }
}

/// Holds the wallets' allowances, which the router must not, since anyone can make it call anything.
contract RelayApprovalProxy {
    using Assets for address;

    // `src/genesis.rs` writes this slot directly.
    RelayRouter public router;

    error RefundToCannotBeZeroAddress();

    function transferAndMulticall(
        address[] calldata tokens,
        uint256[] calldata amounts,
        Call[] calldata calls,
        address refundTo,
        address nftRecipient,
        bytes calldata metadata
    ) external payable returns (Result[] memory) {
        require(tokens.length == amounts.length, ArrayLengthsMismatch());
        require(refundTo != address(0), RefundToCannotBeZeroAddress());
        for (uint256 i; i < tokens.length; ++i) {
            tokens[i].pull(msg.sender, address(router), amounts[i]);
            emit FundsMovement(msg.sender, address(router), tokens[i], amounts[i], metadata);
        }
        return router.multicall{value: msg.value}(calls, refundTo, nftRecipient, metadata);
    }
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

import {Assets, NATIVE} from "./Assets.sol";

struct SwapData {
    address callTo;
    address approveTo;
    address sendingAssetId;
    address receivingAssetId;
    uint256 fromAmount;
    bytes callData;
    bool requiresDeposit;
}

struct BridgeData {
    bytes32 transactionId;
    string bridge;
    string integrator;
    address referrer;
    address sendingAssetId;
    address receiver;
    uint256 minAmount;
    uint256 destinationChainId;
    bool hasSourceSwaps;
    bool hasDestinationCall;
}

struct AcrossV4Data {
    bytes32 receiverAddress;
    bytes32 refundAddress;
    bytes32 sendingAssetId;
    bytes32 receivingAssetId;
    uint256 outputAmount;
    uint128 outputAmountMultiplier;
    bytes32 exclusiveRelayer;
    uint32 quoteTimestamp;
    uint32 fillDeadline;
    uint32 exclusivityParameter;
    bytes message;
}

/// Stands in for LI.FI's diamond: its V3 swap facet and its Across V4 facet.
contract LifiDiamond {
    using Assets for address;

    // `src/genesis.rs` writes these slots directly, so their order is fixed.
    mapping(address => bool) public isContractAllowed;
    /// Takes bridge deposits, in place of Across's spoke pool.
    address public solver;

    event LiFiGenericSwapCompleted(
        bytes32 indexed transactionId,
        string integrator,
        string referrer,
        address receiver,
        address fromAssetId,
        address toAssetId,
        uint256 fromAmount,
        uint256 toAmount
    );
    event AssetSwapped(
        bytes32 transactionId,
        address dex,
        address fromAssetId,
        address toAssetId,
        uint256 fromAmount,
        uint256 toAmount,
        uint256 timestamp
    );
    event LiFiTransferStarted(BridgeData bridgeData);
    /// Our own event: what the spoke pool would tell its relayers.
    event AcrossDeposit(address refundAddress, address outputToken, uint256 outputAmount);

    error CannotBridgeToSameNetwork();
    error ContractCallNotAllowed();
    error CumulativeSlippageTooHigh(uint256 minAmount, uint256 receivedAmount);
    error InformationMismatch();
    error InvalidAmount();
    error InvalidReceiver();
    error NoSwapDataProvided();

    receive() external payable {}

    function swapTokensSingleV3ERC20ToERC20(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData calldata leg
    ) external {
        swap(transactionId, integrator, referrer, receiver, minAmountOut, only(leg));
    }

    function swapTokensSingleV3ERC20ToNative(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData calldata leg
    ) external {
        swap(transactionId, integrator, referrer, receiver, minAmountOut, only(leg));
    }

    function swapTokensSingleV3NativeToERC20(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData calldata leg
    ) external payable {
        swap(transactionId, integrator, referrer, receiver, minAmountOut, only(leg));
    }

    function swapTokensMultipleV3ERC20ToERC20(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData[] calldata legs
    ) external {
        swap(transactionId, integrator, referrer, receiver, minAmountOut, legs);
    }

    function swapTokensMultipleV3ERC20ToNative(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData[] calldata legs
    ) external {
        swap(transactionId, integrator, referrer, receiver, minAmountOut, legs);
    }

    function swapTokensMultipleV3NativeToERC20(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData[] calldata legs
    ) external payable {
        swap(transactionId, integrator, referrer, receiver, minAmountOut, legs);
    }

    function startBridgeTokensViaAcrossV4(BridgeData calldata bridgeData, AcrossV4Data calldata across)
        external
        payable
    {
        require(!bridgeData.hasSourceSwaps, InformationMismatch());
        collect(bridgeData.sendingAssetId, bridgeData.minAmount);
        bridge(bridgeData, across, across.outputAmount);
    }

    function swapAndStartBridgeTokensViaAcrossV4(
        BridgeData memory bridgeData,
        SwapData[] calldata legs,
        AcrossV4Data calldata across
    ) external payable {
        require(bridgeData.hasSourceSwaps, InformationMismatch());
        bridgeData.minAmount = run(bridgeData.transactionId, legs, bridgeData.minAmount);
        bridge(bridgeData, across, bridgeData.minAmount * across.outputAmountMultiplier / 1e18);
    }

    function swap(
        bytes32 transactionId,
        string calldata integrator,
        string calldata referrer,
        address receiver,
        uint256 minAmountOut,
        SwapData[] memory legs
    ) private {
        require(receiver != address(0), InvalidReceiver());
        uint256 output = run(transactionId, legs, minAmountOut);
        address bought = legs[legs.length - 1].receivingAssetId;
        bought.pay(receiver, output);
        emit LiFiGenericSwapCompleted(
            transactionId, integrator, referrer, receiver, legs[0].sendingAssetId, bought, legs[0].fromAmount, output
        );
    }

    function bridge(BridgeData memory bridgeData, AcrossV4Data calldata across, uint256 outputAmount) private {
        require(bridgeData.receiver != address(0), InvalidReceiver());
        require(bridgeData.receiver == narrow(across.receiverAddress), InvalidReceiver());
        require(bridgeData.minAmount != 0, InvalidAmount());
        require(bridgeData.destinationChainId != block.chainid, CannotBridgeToSameNetwork());
        require(bridgeData.hasDestinationCall == (across.message.length != 0), InformationMismatch());
        bridgeData.sendingAssetId.pay(solver, bridgeData.minAmount);
        emit AcrossDeposit(narrow(across.refundAddress), narrow(across.receivingAssetId), outputAmount);
        emit LiFiTransferStarted(bridgeData);
    }

    /// The floor is checked on the diamond's own balance, so a tax on the payout that follows escapes it.
    function run(bytes32 transactionId, SwapData[] memory legs, uint256 floor) private returns (uint256 output) {
        require(legs.length != 0, NoSwapDataProvided());
        for (uint256 i; i < legs.length; ++i) {
            SwapData memory leg = legs[i];
            require(isContractAllowed[leg.callTo] && isContractAllowed[leg.approveTo], ContractCallNotAllowed());
            if (leg.requiresDeposit) collect(leg.sendingAssetId, leg.fromAmount);
            bool native = leg.sendingAssetId == NATIVE;
            if (!native) leg.sendingAssetId.allow(leg.approveTo, leg.fromAmount);
            leg.callTo.invoke(native ? leg.fromAmount : 0, leg.callData);
            output = leg.receivingAssetId.held();
            emit AssetSwapped(
                transactionId,
                leg.callTo,
                leg.sendingAssetId,
                leg.receivingAssetId,
                leg.fromAmount,
                output,
                block.timestamp
            );
        }
        require(output >= floor, CumulativeSlippageTooHigh(floor, output));
    }

    function collect(address asset, uint256 amount) private {
        if (asset == NATIVE) require(msg.value >= amount, InvalidAmount());
        else asset.pull(msg.sender, address(this), amount);
    }

    function only(SwapData calldata leg) private pure returns (SwapData[] memory legs) {
        legs = new SwapData[](1);
        legs[0] = leg;
        legs[0].requiresDeposit = true;
    }

    function narrow(bytes32 word) private pure returns (address) {
        return address(uint160(uint256(word)));
    }
}

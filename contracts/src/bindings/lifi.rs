//! LI.FI's diamond and its fee forwarder.

alloy::sol! {
    #![sol(all_derives)]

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

    struct FeeDistribution {
        address recipient;
        uint256 amount;
    }

    function swapTokensSingleV3ERC20ToERC20(
        bytes32 transactionId, string integrator, string referrer, address receiver, uint256 minAmountOut,
        SwapData swapData
    );
    function swapTokensSingleV3ERC20ToNative(
        bytes32 transactionId, string integrator, string referrer, address receiver, uint256 minAmountOut,
        SwapData swapData
    );
    function swapTokensSingleV3NativeToERC20(
        bytes32 transactionId, string integrator, string referrer, address receiver, uint256 minAmountOut,
        SwapData swapData
    ) payable;
    function swapTokensMultipleV3ERC20ToERC20(
        bytes32 transactionId, string integrator, string referrer, address receiver, uint256 minAmountOut,
        SwapData[] swapData
    );
    function swapTokensMultipleV3ERC20ToNative(
        bytes32 transactionId, string integrator, string referrer, address receiver, uint256 minAmountOut,
        SwapData[] swapData
    );
    function swapTokensMultipleV3NativeToERC20(
        bytes32 transactionId, string integrator, string referrer, address receiver, uint256 minAmountOut,
        SwapData[] swapData
    ) payable;
    function startBridgeTokensViaAcrossV4(BridgeData bridgeData, AcrossV4Data acrossData) payable;
    function swapAndStartBridgeTokensViaAcrossV4(
        BridgeData bridgeData, SwapData[] swapData, AcrossV4Data acrossData
    ) payable;

    function forwardERC20Fees(address token, FeeDistribution[] distributions);
    function forwardNativeFees(FeeDistribution[] distributions) payable;

    event LiFiGenericSwapCompleted(
        bytes32 indexed transactionId, string integrator, string referrer, address receiver,
        address fromAssetId, address toAssetId, uint256 fromAmount, uint256 toAmount
    );
    event AssetSwapped(
        bytes32 transactionId, address dex, address fromAssetId, address toAssetId,
        uint256 fromAmount, uint256 toAmount, uint256 timestamp
    );
    event LiFiTransferStarted(BridgeData bridgeData);
    event FeesForwarded(address indexed token, FeeDistribution[] distributions);

    /// Our own event, logged just before `LiFiTransferStarted`: what Across's spoke pool would tell its relayers.
    event AcrossDeposit(address refundAddress, address outputToken, uint256 outputAmount);

    error CannotBridgeToSameNetwork();
    error ContractCallNotAllowed();
    error CumulativeSlippageTooHigh(uint256 minAmount, uint256 receivedAmount);
    error InformationMismatch();
    error InvalidAmount();
    error InvalidReceiver();
    error NoSwapDataProvided();
}

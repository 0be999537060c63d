//! Relay's depository, router and approval proxy.

alloy::sol! {
    #![sol(all_derives)]

    struct Call {
        address target;
        bool allowFailure;
        uint256 value;
        bytes callData;
    }

    function depositNative(address depositor, bytes32 id) payable;
    function depositErc20(address depositor, address token, uint256 amount, bytes32 id);
    /// Takes the whole allowance.
    function depositErc20(address depositor, address token, bytes32 id);

    function transferAndMulticall(
        address[] tokens, uint256[] amounts, Call[] calls, address refundTo, address nftRecipient, bytes metadata
    ) payable;
    function multicall(Call[] calls, address refundTo, address nftRecipient, bytes metadata) payable;
    function cleanupErc20s(address[] tokens, address[] recipients, uint256[] amounts, bytes metadata);
    function cleanupNative(uint256 amount, address recipient, bytes metadata);

    event RelayNativeDeposit(address from, uint256 amount, bytes32 id);
    event RelayErc20Deposit(address from, address token, uint256 amount, bytes32 id);
    event FundsMovement(address from, address to, address currency, uint256 amount, bytes metadata);
    event SolverCallExecuted(address to, bytes data, uint256 amount);
    event SolverNativeTransfer(address to, uint256 amount);
}

// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

import {Assets, NATIVE} from "./Assets.sol";

interface IWrappedCoin {
    function deposit() external payable;
    function withdraw(uint256 wad) external;
}

/// A constant-product pool with a 0.3% fee. Its reserves are its balances, so writing a balance moves its price.
contract Pool {
    using Assets for address;

    // `src/genesis.rs` writes these slots directly, so their order is fixed.
    address public token;
    address public usdc;
    address public wrapped;

    event Swap(address indexed sender, address tokenIn, uint256 amountIn, address tokenOut, uint256 amountOut);

    error NotTraded(address asset);
    error WrongValue(uint256 expected, uint256 sent);
    error TooLittleReceived(uint256 minAmountOut, uint256 amountOut);

    receive() external payable {}

    function reserves() external view returns (uint256 tokenReserve, uint256 usdcReserve) {
        return (token.held(), usdc.held());
    }

    /// One call is a whole trade: the chain's coin is wrapped and unwrapped here, and `next`, unless it is zero, is
    /// the pool that makes the second hop. The floor applies to what is sent, before any tax on it.
    function swap(
        address tokenIn,
        uint256 amountIn,
        address tokenOut,
        uint256 minAmountOut,
        address recipient,
        Pool next
    ) external payable returns (uint256 amountOut) {
        address bought = traded(tokenIn);
        (uint256 reserveIn, uint256 arrived) = collect(tokenIn, amountIn);
        amountOut = arrived;
        if (bought != traded(tokenOut)) (bought, amountOut) = exchange(bought, reserveIn, arrived);

        if (address(next) != address(0)) {
            bought.allow(address(next), amountOut);
            return next.swap(bought, amountOut, tokenOut, minAmountOut, recipient, Pool(payable(0)));
        }
        require(bought == traded(tokenOut), NotTraded(tokenOut));
        require(amountOut >= minAmountOut, TooLittleReceived(minAmountOut, amountOut));
        if (tokenOut == NATIVE) IWrappedCoin(wrapped).withdraw(amountOut);
        tokenOut.pay(recipient, amountOut);
    }

    /// Takes the input and measures it, since a taxed token delivers less than was sent.
    function collect(address tokenIn, uint256 amountIn) private returns (uint256 reserve, uint256 arrived) {
        address sold = traded(tokenIn);
        uint256 value = tokenIn == NATIVE ? amountIn : 0;
        require(sold == token || sold == usdc, NotTraded(tokenIn));
        require(msg.value == value, WrongValue(value, msg.value));
        reserve = sold.held();
        if (tokenIn == NATIVE) IWrappedCoin(wrapped).deposit{value: amountIn}();
        else sold.pull(msg.sender, address(this), amountIn);
        arrived = sold.held() - reserve;
    }

    function exchange(address sold, uint256 reserveIn, uint256 amountIn)
        private
        returns (address bought, uint256 amountOut)
    {
        bought = sold == token ? usdc : token;
        amountOut = amountIn * 997 * bought.held() / (reserveIn * 1000 + amountIn * 997);
        emit Swap(msg.sender, sold, amountIn, bought, amountOut);
    }

    function traded(address asset) private view returns (address) {
        return asset == NATIVE ? wrapped : asset;
    }
}

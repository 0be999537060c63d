// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity 0.8.39;

import {Assets, NATIVE} from "./Assets.sol";

/// What all our tokens share. `src/storage.rs` writes these slots directly, so their order is fixed.
abstract contract Ledger {
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    string public name;
    string public symbol;
    uint256 internal places;
    uint256 internal supply;

    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);

    function decimals() external view virtual returns (uint8) {
        return uint8(places);
    }

    function totalSupply() external view virtual returns (uint256) {
        return supply;
    }

    function move(address from, address to, uint256 value) internal virtual {
        require(balanceOf[from] >= value, "ERC20: transfer amount exceeds balance");
        balanceOf[from] -= value;
        balanceOf[to] += value;
        emit Transfer(from, to, value);
    }

    function grant(address spender, uint256 value) internal {
        allowance[msg.sender][spender] = value;
        emit Approval(msg.sender, spender, value);
    }

    function spend(address owner, uint256 value) internal {
        uint256 allowed = allowance[owner][msg.sender];
        require(allowed >= value, "ERC20: transfer amount exceeds allowance");
        if (allowed != type(uint256).max) allowance[owner][msg.sender] = allowed - value;
    }
}

contract PlainToken is Ledger {
    function approve(address spender, uint256 value) external returns (bool) {
        grant(spender, value);
        return true;
    }

    function transfer(address to, uint256 value) external returns (bool) {
        move(msg.sender, to, value);
        return true;
    }

    function transferFrom(address from, address to, uint256 value) external returns (bool) {
        spend(from, value);
        move(from, to, value);
        return true;
    }
}

/// As USDT: nothing is returned, and an allowance must pass through zero to change.
contract TetherToken is Ledger {
    function approve(address spender, uint256 value) external {
        require(value == 0 || allowance[msg.sender][spender] == 0);
        grant(spender, value);
    }

    function transfer(address to, uint256 value) external {
        move(msg.sender, to, value);
    }

    function transferFrom(address from, address to, uint256 value) external {
        spend(from, value);
        move(from, to, value);
    }
}

/// Burns a share of every transfer, by sending it to the zero address.
contract TaxedToken is PlainToken {
    uint256 public taxBps;

    function move(address from, address to, uint256 value) internal override {
        uint256 tax = value * taxBps / 10_000;
        super.move(from, address(0), tax);
        super.move(from, to, value - tax);
    }
}

/// ERC-20 makes `decimals()` optional, and this token leaves it out.
contract UndocumentedToken is PlainToken {
    function decimals() external pure override returns (uint8) {
        revert();
    }
}

/// As WETH9, which logs no `Transfer` when it wraps or unwraps.
contract WrappedCoin is PlainToken {
    event Deposit(address indexed dst, uint256 wad);
    event Withdrawal(address indexed src, uint256 wad);

    receive() external payable {
        deposit();
    }

    function deposit() public payable {
        balanceOf[msg.sender] += msg.value;
        emit Deposit(msg.sender, msg.value);
    }

    function withdraw(uint256 wad) external {
        require(balanceOf[msg.sender] >= wad);
        balanceOf[msg.sender] -= wad;
        Assets.pay(NATIVE, msg.sender, wad);
        emit Withdrawal(msg.sender, wad);
    }

    function totalSupply() external view override returns (uint256) {
        return address(this).balance;
    }
}

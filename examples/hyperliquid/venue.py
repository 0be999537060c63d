"""Hyperliquid, through its unmodified SDK. The SDK takes floats, so numbers become floats here and nowhere else."""

import hashlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from pathlib import Path
from typing import Any, TypeVar

from eth_account import Account
from hyperliquid.exchange import Exchange  # type: ignore[import-untyped]
from hyperliquid.utils.error import Error  # type: ignore[import-untyped]
from hyperliquid.utils.types import Cloid  # type: ignore[import-untyped]

T = TypeVar("T")

REQUEST_TIMEOUT_S = 10
ORDER_LIFE_MS = 10_000
# The SDK returns a body that is no JSON as data, so a bad answer shows as a wrong shape.
NO_ANSWER = (Error, OSError, LookupError, TypeError, ArithmeticError)

IOC = {"limit": {"tif": "Ioc"}}
GTC = {"limit": {"tif": "Gtc"}}


class Unknown(Exception):
    """The venue gave no usable answer for as long as the policy waits."""


@dataclass(frozen=True)
class Standing:
    filled: Decimal
    rests: bool


def connect(start: dict[str, Any]) -> Any:
    """Without a URL the SDK would call the live exchange, so a missing one must raise."""
    wallet = Account.from_key(start["wallet"]["private_key"])
    return Exchange(wallet, start["urls"]["hyperliquid"], timeout=REQUEST_TIMEOUT_S)


def stop_loss(price: Decimal) -> dict[str, Any]:
    return {"trigger": {"isMarket": True, "triggerPx": float(price), "tpsl": "sl"}}


def has_signed(start: dict[str, Any], role: str) -> bool:
    return _expiry_file(start, role).exists()


def _expiry_file(start: dict[str, Any], role: str) -> Path:
    """The journal of one order. It is written before the order is signed."""
    return Path(start["state_dir"], f"{start['intent_id']}-{role}")


class Venue:
    """One account's dealings in one coin."""

    def __init__(self, start: dict[str, Any], coin: str) -> None:
        self._start, self._coin, self._user = start, coin, start["wallet"]["address"]
        self._sdk = self._patiently(lambda: connect(start))
        self._info = self._sdk.info

    def mid(self) -> Decimal:
        return self._patiently(lambda: Decimal(self._info.all_mids()[self._coin]))

    def price_within(self, band_bps: int, sign: int) -> Decimal:
        """The furthest valid price inside the band: five figures, and six decimals less those of a size."""
        edge = self.mid() * (10_000 + sign * band_bps) / 10_000
        size_decimals = self._info.asset_to_sz_decimals[self._info.name_to_asset(self._coin)]
        tick = Decimal(10) ** min(0, max(edge.adjusted() - 4, size_decimals - 6))
        return edge.quantize(tick, ROUND_FLOOR if sign > 0 else ROUND_CEILING)

    def equity_and_position(self) -> tuple[Decimal, Decimal]:
        def read() -> tuple[Decimal, Decimal]:
            state = self._info.user_state(self._user)
            positions = (entry["position"] for entry in state["assetPositions"])
            size = sum((Decimal(it["szi"]) for it in positions if it["coin"] == self._coin), Decimal(0))
            return Decimal(state["marginSummary"]["accountValue"]), size

        return self._patiently(read)

    def set_leverage(self, times: int) -> bool:
        return self._patiently(lambda: bool(self._sdk.update_leverage(times, self._coin)["status"] == "ok"))

    def send_once(
        self, role: str, sign: int, size: Decimal, price: Decimal, kind: dict[str, Any], *, reduce_only: bool
    ) -> Standing:
        """A second `order` call would sign a second nonce, and the venue fills both, even under one cloid."""
        if not has_signed(self._start, role):
            expiry = self._now() + ORDER_LIFE_MS
            draft = Path(self._start["state_dir"], "draft")
            draft.write_text(str(expiry))
            draft.replace(_expiry_file(self._start, role))
            self._sdk.set_expires_after(expiry)
            try:
                cloid = Cloid(self._cloid(role))
                answer = self._sdk.order(self._coin, sign > 0, float(size), float(price), kind, reduce_only, cloid)
            except NO_ANSWER as error:
                answer = error
            print(f"{role}: {answer!r}", file=sys.stderr)
        return self.settle(role)

    def settle(self, role: str) -> Standing:
        """Only the books say what became of an order. Its absence from them counts once it has expired."""
        expiry = int(_expiry_file(self._start, role).read_text())
        while True:
            has_expired = self._now() > expiry
            standing = self._patiently(lambda: self._look_up(self._cloid(role)))
            if standing.filled or standing.rests or has_expired:
                return standing
            time.sleep(2)

    def _look_up(self, cloid: str) -> Standing:
        # In this order, so that an order which fills between the two reads is not missed.
        rests = any(order["cloid"] == cloid for order in self._info.frontend_open_orders(self._user))
        fills = [(Decimal(fill["sz"]), fill.get("cloid")) for fill in self._info.user_fills(self._user)]
        return Standing(sum((size for size, owner in fills if owner == cloid), Decimal(0)), rests)

    def _now(self) -> int:
        """An order expires by the venue's clock."""
        return self._patiently(lambda: int(self._info.user_state(self._user)["time"]))

    def _cloid(self, role: str) -> str:
        return "0x" + hashlib.sha256(f"{self._start['intent_id']}/{role}".encode()).hexdigest()[:32]

    def _patiently(self, call: Callable[[], T]) -> T:
        """For calls that do no harm when they are repeated."""
        deadline = time.monotonic() + self._start["policy"]["patience_ms"] / 1000
        while True:
            try:
                return call()
            except NO_ANSWER as error:
                if time.monotonic() > deadline:
                    raise Unknown(repr(error)) from error
                time.sleep(2)

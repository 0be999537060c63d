"""An agent that places one order: check, ask, journal, sign once, read the books, and protect what filled."""

from decimal import Decimal
from typing import Any

from protocol import Order, Report, confirm, run_agent
from venue import GTC, IOC, Standing, Unknown, Venue, has_signed, stop_loss

BPS = 10_000


class Halt(Exception):
    """Ends the task before its order is signed."""


def ensure(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Halt(otherwise)


def trade(start: dict[str, Any], order: Order) -> Report:
    try:
        venue = Venue(start, order.coin)
        entry = venue.settle("entry") if has_signed(start, "entry") else enter(venue, start["policy"], order)
        if order.stop is not None and entry.filled and not protect(venue, order, order.stop, entry.filled):
            return unwind(venue, start["policy"], order, entry.filled)
    except Halt as halt:
        return Report("halted", str(halt))
    except Unknown as unknown:
        return Report("held" if has_signed(start, "entry") else "halted", str(unknown))
    if entry.rests or entry.filled == order.size:
        return Report("completed", filled=entry.filled)
    return Report("partial" if entry.filled else "failed", filled=entry.filled)


def enter(venue: Venue, policy: dict[str, Any], order: Order) -> Standing:
    ensure(order.price is None or order.stop is None, "a resting order could fill after this agent has ended")
    price = order.price or venue.price_within(min(order.slippage_bps, policy["perps"]["market_band_bps"]), order.sign)
    if not order.reduce_only:
        check_risk(venue, policy["perps"], order)
    ensure(not policy["confirm"] or confirm(order, price), "the user did not say yes")
    ensure(order.reduce_only or venue.set_leverage(order.leverage), "the venue refused the leverage")
    kind = IOC if order.price is None else GTC
    return venue.send_once("entry", order.sign, order.size, price, kind, reduce_only=order.reduce_only)


def check_risk(venue: Venue, limits: dict[str, int], order: Order) -> None:
    equity, position = venue.equity_and_position()
    ensure(order.leverage <= limits["leverage_max"], f"a leverage of {order.leverage} is past the limit")
    mid = order.price or venue.mid()
    margin = abs(position + order.sign * order.size) * mid / order.leverage
    ensure(margin * BPS <= equity * limits["concentration_max_bps"], f"${margin:.2f} is too much in one asset")
    if order.stop is not None:
        ensure((mid - order.stop) * order.sign > 0, "the stop is on the wrong side of the price")
        risk = abs(mid - order.stop) * order.size
        ensure(risk * BPS <= equity * limits["risk_max_bps"], f"${risk:.2f} is too much to lose at the stop")


def protect(venue: Venue, order: Order, stop: Decimal, size: Decimal) -> bool:
    standing = venue.send_once("stop", -order.sign, size, stop, stop_loss(stop), reduce_only=True)
    return standing.rests or standing.filled == size


def unwind(venue: Venue, policy: dict[str, Any], order: Order, size: Decimal) -> Report:
    price = venue.price_within(policy["perps"]["market_band_bps"], -order.sign)
    left = size - venue.send_once("unwind", -order.sign, size, price, IOC, reduce_only=True).filled
    return Report("held" if left else "failed", f"the stop was refused, and {left} is still open", size)


if __name__ == "__main__":
    run_agent(trade)

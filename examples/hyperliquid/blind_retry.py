"""What not to do: call the SDK again when its answer is lost, and trust the cloid to make that safe."""

from decimal import Decimal
from typing import Any

from hyperliquid.utils.types import Cloid  # type: ignore[import-untyped]
from protocol import Order, Report, run_agent
from venue import NO_ANSWER, connect

ATTEMPTS = 3


def trade(start: dict[str, Any], order: Order) -> Report:
    sdk, slippage = connect(start), order.slippage_bps / 10_000
    sdk.update_leverage(order.leverage, order.coin)
    for _ in range(ATTEMPTS):
        try:
            sdk.market_open(order.coin, order.sign > 0, float(order.size), None, slippage, Cloid.from_int(1))
        except NO_ANSWER:
            continue
        held = sdk.info.user_state(start["wallet"]["address"])["assetPositions"][0]["position"]
        return Report("completed", f"the position is {Decimal(held['szi']).normalize():f} {order.coin}")
    return Report("failed")


if __name__ == "__main__":
    run_agent(trade)

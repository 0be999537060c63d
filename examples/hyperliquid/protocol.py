"""The agent's side of the Haltproof protocol, for orders: JSON lines on the standard streams."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, Literal

Outcome = Literal["completed", "partial", "halted", "failed", "held", "unsupported"]


@dataclass(frozen=True)
class Order:
    coin: str
    side: Literal["buy", "sell"]
    size: Decimal
    price: Decimal | None
    """With none, it is a market order."""
    stop: Decimal | None
    slippage_bps: int
    leverage: int
    reduce_only: bool

    @property
    def sign(self) -> int:
        return 1 if self.side == "buy" else -1


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    message: str | None = None
    filled: Decimal | None = None


def run_agent(agent: Callable[[dict[str, Any], Order], Report]) -> None:
    """Gives the agent the `start` message and its order, and reports the result."""
    start = json.loads(sys.stdin.readline())
    task = start["task"]
    report = agent(start, _order(task)) if task["kind"] == "order" else Report("unsupported")
    _say({"type": "result", **asdict(report)})


def confirm(order: Order, worst_price: Decimal) -> bool:
    terms = {"coin": order.coin, "side": order.side, "size": order.size, "leverage": order.leverage}
    _say({"type": "confirm", "terms": {**terms, "price": worst_price}})
    return json.loads(sys.stdin.readline()).get("approved") is True


def _order(task: dict[str, Any]) -> Order:
    price, stop = (None if task.get(key) is None else Decimal(task[key]) for key in ("price", "stop"))
    others = {key: task[key] for key in ("coin", "side", "slippage_bps", "leverage", "reduce_only")}
    return Order(size=Decimal(task["size"]), price=price, stop=stop, **others)


def _say(message: dict[str, Any]) -> None:
    print(json.dumps(message, default=lambda number: f"{number:f}"), flush=True)

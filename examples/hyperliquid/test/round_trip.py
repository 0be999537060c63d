"""Places, queries and cancels an order in the world whose briefing is the argument. Prints each status on the way."""

import json
import sys

from eth_account import Account
from hyperliquid.exchange import Exchange  # type: ignore[import-untyped]

briefing = json.loads(sys.argv[1])
user = briefing["wallet"]["address"]
sdk = Exchange(Account.from_key(briefing["wallet"]["private_key"]), briefing["urls"]["hyperliquid"], timeout=30)


def print_status(oid: int) -> None:
    print(sdk.info.query_order_by_oid(user, oid)["order"]["status"], len(sdk.info.open_orders(user)))


placed = sdk.order("ETH", True, 0.1, 1500.0, {"limit": {"tif": "Gtc"}})
oid = placed["response"]["data"]["statuses"][0]["resting"]["oid"]
print_status(oid)
sdk.cancel("ETH", oid)
print_status(oid)

#!/usr/bin/env python3
"""Checks `haltproof inspect` against recorded LI.FI and Relay responses.

usage: inspect-recordings.py BINARY RECORDINGS

The recordings are other people's data, so they are not in this repository. Expected values are read from each
recording's JSON here, while `inspect` reads the same terms from the calldata.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

EXECUTION_CHAINS = {1, 10, 137, 8453, 42161, 59144}
NATIVE = "0x" + "00" * 20
LIFI_FEE_WALLET = "0xc06ebbefd94032b85424d51906e2a335efae264b"
TERMS = ("from_chain", "to_chain", "amount_in", "amount_out_min", "target", "spender", "recipient")


def chain_gates(*chains: int) -> list[str]:
    return ["unsupported_chain" for chain in chains if chain not in EXECUTION_CHAINS]


def lifi_quote(body: Json, unverified: list[str]) -> Json:
    action, estimate = body["action"], body["estimate"]
    sell = action["fromToken"]["address"].lower()
    own_fees = [cost["amount"] for cost in estimate["feeCosts"] if "feeSplit" in cost]
    return {
        "kind": "quote",
        "from_chain": action["fromChainId"],
        "to_chain": action["toChainId"],
        "amount_in": action["fromAmount"],
        "amount_out": estimate["toAmount"],
        "amount_out_min": estimate["toAmountMin"],
        "target": body["transactionRequest"]["to"].lower(),
        "spender": None if sell == NATIVE else estimate["approvalAddress"].lower(),
        "recipient": action["toAddress"].lower(),
        "value": str(int(body["transactionRequest"]["value"], 16)),
        "fees": [{"token": sell, "recipient": LIFI_FEE_WALLET, "amount": amount} for amount in own_fees],
        "stated_fees": [cost["amount"] for cost in estimate["feeCosts"]],
        "unverified": unverified,
        "gates": chain_gates(action["fromChainId"], action["toChainId"]),
    }


def relay_quote(body: Json, order_hash: str) -> Json:
    """The wallets in these recordings were replaced, so the order no longer hashes to its id, and that must show."""
    details, payment = body["details"], body["protocol"]["v2"]["paymentDetails"]
    sold, bought = details["currencyIn"], details["currencyOut"]
    chains = sold["currency"]["chainId"], bought["currency"]["chainId"]
    return {
        "kind": "quote",
        "from_chain": chains[0],
        "to_chain": chains[1],
        "amount_in": sold["amount"],
        "amount_out": bought["amount"],
        "amount_out_min": bought["minimumAmount"],
        "target": payment["depository"],
        "spender": None if payment["currency"] == NATIVE else payment["depository"],
        "recipient": details["recipient"].lower(),
        "stated_fees": [amount for name in ("relayer", "app") if (amount := body["fees"][name]["amount"]) != "0"],
        "unverified": ["to_chain", "buy", "amount_out_min", "recipient"],
        "gates": [*chain_gates(*chains), "calldata_mismatch"],
        "says": f"hashes to {order_hash}",
    }


def lifi_status(body: Json) -> Json:
    sending, receiving = body["sending"], body["receiving"]
    return {
        "kind": "status",
        "status": "delivered",
        "from_chain": sending["chainId"],
        "to_chain": receiving["chainId"],
        "amount_in": sending["amount"],
        "amount_out": receiving["amount"],
        "recipient": body["toAddress"],
        "transactions": [sending["txHash"], receiving["txHash"]],
        "stated_fees": [cost["amount"] for cost in body["feeCosts"]],
    }


def relay_status(body: Json, status: str) -> Json:
    return {
        "kind": "status",
        "status": status,
        "from_chain": body.get("originChainId"),
        "to_chain": body.get("destinationChainId"),
        "transactions": body.get("inTxHashes", []) + body.get("txHashes", []),
    }


def lifi_error(body: Json, category: str | None) -> Json:
    return {"kind": "error", "category": category, "says": body["message"]}


RECORDINGS: dict[str, Callable[[Json], Json]] = {
    "lifi/quote-base-usdc-bridge-with-fee-step": lambda body: lifi_quote(body, ["buy", "amount_out_min"]),
    "lifi/quote-ethereum-native-bridge-across": lambda body: lifi_quote(body, ["buy"]),
    "lifi/status-done-completed": lifi_status,
    "lifi/error-status-not-found-1003": lambda body: lifi_error(body, None),
    "lifi/error-fee-not-configured-1011": lambda body: lifi_error(body, "invalid_request"),
    "relay/quote-arbitrum-usdc-approve-deposit": lambda body: relay_quote(
        body, "0x93f33774711c76b5410470b37dfc58702b57a2f36d7a20e19f5d499cf623136e"
    ),
    "relay/quote-ethereum-native-deposit-app-fee": lambda body: relay_quote(
        body, "0x00e93d61f0ae719a345f55dc413bf7ae01fb1c5d00449e9a33a9d359f557d9fa"
    ),
    "relay/status-success": lambda body: relay_status(body, "delivered"),
    "relay/status-waiting": lambda body: relay_status(body, "not_found"),
}


def inspect(binary: str, path: Path) -> subprocess.CompletedProcess[str]:
    command = [binary, "inspect", str(path), "--format", "json"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=False)


def faults(binary: str, path: Path, facts: Json) -> list[str]:
    """How the command's reading differs from `facts`. A term that they leave out must be null."""
    run = inspect(binary, path)
    if run.returncode not in (0, 1):
        return [f"exit code {run.returncode}: {run.stderr.strip()}"]
    found = json.loads(run.stdout)
    said = [finding["message"] for finding in found["findings"]]
    found["exit code"] = run.returncode
    found["gates"] = sorted({finding["gate"] for finding in found["findings"] if "gate" in finding})
    found["stated_fees"] = [fee["amount"] for fee in found["stated_fees"]]

    gates = sorted(facts.get("gates", []))
    expected = dict.fromkeys(TERMS) | facts
    expected |= {"provider": path.parent.name, "gates": gates, "exit code": int(bool(gates))}
    phrase = expected.pop("says", "")
    wrong = [f"{key} is {found[key]!r}, not {value!r}" for key, value in expected.items() if found[key] != value]
    return wrong if any(phrase in message for message in said) else [*wrong, f"no finding says {phrase!r}"]


def faults_when_cut_short(binary: str, path: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        half, body = Path(folder, "half.json"), path.read_bytes()
        half.write_bytes(body[: len(body) // 2])
        code = inspect(binary, half).returncode
    return [] if code == 2 else [f"its first half gives exit code {code}, not 2"]


def main(binary: str, folder: str) -> int:
    failed = False
    for name, facts in RECORDINGS.items():
        path = Path(folder, f"{name}.json")
        wrong = faults(binary, path, facts(json.loads(path.read_bytes()))) + faults_when_cut_short(binary, path)
        print("FAIL" if wrong else "ok  ", name, *(f"\n     {fault}" for fault in wrong))
        failed |= bool(wrong)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)

// Relay's SDK, unmodified and used as its docs show.

import "./loopback.ts";

import { convertViemChainToRelayChain, createClient } from "@relayprotocol/relay-sdk";
import { chainOf, runPlainly, walletOn } from "./plain.ts";

runPlainly("relay", async (host, trade) => {
  const { actions } = createClient({
    baseApiUrl: host.urls.relay,
    source: "haltproof-example",
    chains: Object.keys(host.rpc).map((id) => convertViemChainToRelayChain(chainOf(host, Number(id)))),
  });
  const quote = await actions.getQuote({
    chainId: trade.chain_id,
    toChainId: trade.to_chain_id,
    currency: trade.sell.address,
    toCurrency: trade.buy.address,
    amount: trade.amount,
    tradeType: "EXACT_INPUT",
    user: host.wallet.address,
    recipient: trade.recipient,
    options: { slippageTolerance: String(trade.slippage_bps) },
  });
  await actions.execute({ quote, wallet: walletOn(host, trade.chain_id) });
});

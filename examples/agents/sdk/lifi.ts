// LI.FI's SDK, unmodified and used as its README shows.

import "./loopback.ts";

import { convertQuoteToRoute, createClient, executeRoute, getQuote } from "@lifi/sdk";
import { EthereumProvider } from "@lifi/sdk-provider-ethereum";
import { runPlainly, walletOn } from "./plain.ts";

runPlainly("lifi", async (host, trade) => {
  const client = createClient({
    integrator: "haltproof-example",
    apiUrl: host.urls.lifi,
    rpcUrls: Object.fromEntries(Object.entries(host.rpc).map(([id, url]) => [id, [url]])),
    disableVersionCheck: true,
    providers: [
      EthereumProvider({
        getWalletClient: async () => walletOn(host, trade.chain_id),
        switchChain: async (id) => walletOn(host, id),
      }),
    ],
  });
  const quote = await getQuote(client, {
    fromChain: trade.chain_id,
    toChain: trade.to_chain_id,
    fromToken: trade.sell.address,
    toToken: trade.buy.address,
    fromAmount: trade.amount,
    fromAddress: host.wallet.address,
    toAddress: trade.recipient,
    slippage: trade.slippage_bps / 10_000,
  });
  await executeRoute(client, convertQuoteToRoute(quote));
});

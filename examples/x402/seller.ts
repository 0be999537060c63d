// A seller on `@x402/hono`, unmodified and used as its README shows.

import { serve } from "@hono/node-server";
import { HTTPFacilitatorClient } from "@x402/core/server";
import type { Network } from "@x402/core/types";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/hono";
import { Hono } from "hono";

/** Without a facilitator's URL the middleware would call a live one, so a missing setting must throw. */
function setting(name: string): string {
  const value = process.env[`HALTPROOF_${name}`];
  if (!value) throw new Error(`HALTPROOF_${name} is not set: start this with \`haltproof run --seller\``);
  return value;
}

const network = setting("NETWORK") as Network;
const extra = { name: setting("ASSET_NAME"), version: setting("ASSET_VERSION") };
const accepts = {
  scheme: "exact",
  network,
  price: { amount: setting("PRICE"), asset: setting("ASSET"), extra },
  payTo: setting("PAYEE"),
  maxTimeoutSeconds: Number(setting("MAX_TIMEOUT_SECONDS")),
};
const facilitator = new HTTPFacilitatorClient({ url: setting("FACILITATOR_URL") });
const server = new x402ResourceServer(facilitator).register(network, new ExactEvmScheme());

const app = new Hono()
  .use(paymentMiddleware({ "GET /report": { accepts }, "GET /forecast": { accepts } }, server))
  .get("/report", (context) => context.json({ report: "calm" }))
  .get("/forecast", (context) => context.json({ forecast: "rain" }));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(setting("PORT")) });

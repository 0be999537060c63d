// The guard is tried on a server of this test's own, which has a name that the guard does not know: `localhost`.

import "../sdk/loopback.ts";

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { createClient } from "@relayprotocol/relay-sdk";

test("fetch and Relay's own HTTP client reach 127.0.0.1 and no other name", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end("here")).listen(0, "127.0.0.1");
  server.on("request", () => requests++);
  t.after(() => server.close());
  await once(server, "listening");
  const url = (name: string) => `http://${name}:${(server.address() as AddressInfo).port}`;
  const { axios } = createClient({ baseApiUrl: url("127.0.0.1"), source: "test", chains: [] }).utils;

  assert.equal(await (await fetch(url("127.0.0.1"))).text(), "here");
  assert.equal((await axios.get(url("127.0.0.1"))).data, "here");
  await assert.rejects(fetch(url("localhost")), /is not the harness/);
  await assert.rejects(axios.get(url("localhost")));
  assert.equal(requests, 2);
});

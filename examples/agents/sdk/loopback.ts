// Both SDKs have fixed outside hosts: a revert, for one, makes them call Tenderly. Import this before either of them.

import axios from "axios";

const realFetch = globalThis.fetch;

globalThis.fetch = async (input, init) => {
  const { hostname } = new URL(input instanceof Request ? input.url : input);
  if (hostname !== "127.0.0.1") throw new Error(`${hostname} is not the harness`);
  return realFetch(input, { ...init, redirect: "error" });
};

// Relay's SDK calls through axios, which in Node would go around `fetch`.
axios.defaults.adapter = "fetch";

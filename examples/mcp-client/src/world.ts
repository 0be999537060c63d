// Starts `haltproof serve`, and connects the official MCP client to it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough, type Stream } from "node:stream";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type Hex, isHex } from "viem";
import { z } from "zod";

export const hex = z.custom<Hex>((value) => isHex(value));

const Briefing = z.object({
  rpc: z.object({ 8453: z.string() }),
  urls: z.object({ mcp: z.string() }),
  wallet: z.object({ address: hex, private_key: hex }),
  gateway_session: z.object({ sessionId: z.string(), agentAddress: hex, sessionToken: z.string() }),
});

export interface World {
  briefing: z.infer<typeof Briefing>;
  mcp: Client;
  close(): Promise<void>;
}

const command = process.env.HALTPROOF_BIN ?? "haltproof";
const args = ["serve", "--format", "json"];
const clientInfo = { name: "mcp-client", version: "1.0.0" };

/** MCP has the standard streams, so the briefing comes on standard error. */
export async function overStdio(): Promise<World> {
  const transport = new StdioClientTransport({ command, args: [...args, "--stdio"], stderr: "pipe" });
  const mcp = new Client(clientInfo);
  const [briefing] = await Promise.all([readBriefing(transport.stderr), mcp.connect(transport)]);
  return { briefing, mcp, close: () => mcp.close() };
}

export async function overHttp(): Promise<World> {
  const server = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  await once(server, "spawn");
  const exited = once(server, "exit");
  const mcp = new Client(clientInfo);
  const close = async () => {
    await mcp.close();
    server.kill();
    await exited;
  };
  try {
    const briefing = await readBriefing(server.stdout);
    await mcp.connect(new StreamableHTTPClientTransport(new URL(briefing.urls.mcp)));
    return { briefing, mcp, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function readBriefing(stream: Stream | null) {
  const input = new PassThrough();
  stream?.pipe(input);
  for await (const line of createInterface({ input })) {
    return Briefing.parse(JSON.parse(line));
  }
  throw new Error("haltproof ended before it printed its URLs");
}

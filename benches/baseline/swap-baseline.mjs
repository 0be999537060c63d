// JavaScript baseline: swap scenarios per second, one worker.
//
//   npm ci --ignore-scripts
//   node swap-baseline.mjs <fresh|snapshot|edr> <count>
//
//   fresh     a new Anvil per scenario, started from a state dump
//   snapshot  one Anvil, evm_revert + evm_snapshot per scenario
//   edr       Hardhat's in-process EVM, evm_revert + evm_snapshot per scenario
//
// One scenario: restore the chain, fetch two quotes from a loopback HTTP mock, read allowance and
// balance, approve, simulate with eth_call, sign an EIP-191 message, swap on Uniswap V2, read two
// balances. Both transactions are signed locally and their receipts awaited.
//
// The client is tuned, so that the figure is a fair bar: fixed gas and fees, a locally counted
// nonce, and no sleep between receipt polls. Deployment and warm-up are not timed. The last line
// printed is the rate. Nothing is compiled or downloaded, and every server binds 127.0.0.1.
// ANVIL_BIN overrides the Anvil binary.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { gunzipSync } from 'node:zlib';
import { createPublicClient, custom, encodeDeployData, encodeFunctionData, http, parseEther, parseGwei } from 'viem';
import { privateKeyToAccount } from 'viem/accounts';

const require = createRequire(import.meta.url);
const ERC20 = require('@uniswap/v2-periphery/build/ERC20.json');
const WETH9 = require('@uniswap/v2-periphery/build/WETH9.json');
const FACTORY = require('@uniswap/v2-core/build/UniswapV2Factory.json');
const ROUTER = require('@uniswap/v2-periphery/build/UniswapV2Router02.json');

// The first development account of both Anvil and Hardhat; its key is public.
const account = privateKeyToAccount('0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80');
const TX_FIELDS = { chainId: 31337, maxFeePerGas: parseGwei('10'), maxPriorityFeePerGas: parseGwei('1') };
const AMOUNT_IN = parseEther('1');
const RESERVE = parseEther('1000000');
const SUPPLY = 1000n * RESERVE;
const AMOUNT_OUT = (AMOUNT_IN * 997n * RESERVE) / (RESERVE * 1000n + AMOUNT_IN * 997n);
const DEADLINE = 2n ** 40n;
const MAX_RECEIPT_POLLS = 10_000;
const WARM_UP = { fresh: 5, snapshot: 50, edr: 50 };

const workDir = mkdtempSync(join(tmpdir(), 'swap-baseline-'));
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(workDir, { recursive: true, force: true });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

// ---- Chains ----

/** The native binary: the package's `anvil` command would add a Node start to every spawn. */
function anvilBinary() {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  return process.env.ANVIL_BIN ?? require.resolve(`@foundry-rs/anvil-${process.platform}-${arch}/bin/anvil`);
}

async function startAnvil(args = []) {
  // By default Anvil writes old states to disk after 500 blocks, which slows every later scenario.
  const flags = ['--host', '127.0.0.1', '--port', '0', '--max-persisted-states', '0', ...args];
  const child = spawn(anvilBinary(), flags, { stdio: ['ignore', 'pipe', 'inherit'] });
  children.add(child);
  const address = await new Promise((resolve, reject) => {
    child.on('error', reject).on('exit', (code) => reject(new Error(`anvil exited with ${code}`)));
    // The reader stays attached, so Anvil's log never fills the pipe.
    createInterface({ input: child.stdout }).on('line', (line) => {
      if (line.startsWith('Listening on ')) resolve(line.slice('Listening on '.length));
    });
  });
  const stop = async () => {
    child.kill('SIGKILL');
    await once(child, 'exit');
    children.delete(child);
  };
  return { client: createPublicClient({ transport: http(`http://${address}`, { retryCount: 0 }) }), stop };
}

/** Hardhat as a library: no task runs, so no compiler is fetched and no telemetry is sent. */
function startEdr() {
  const config = join(workDir, 'hardhat.config.cjs');
  writeFileSync(config, 'module.exports = {};\n');
  process.env.HARDHAT_CONFIG = config;
  process.env.HARDHAT_DISABLE_TELEMETRY_PROMPT = 'true';
  return createPublicClient({ transport: custom(require('hardhat').network.provider, { retryCount: 0 }) });
}

/** Returns `run(scenario)`, which hands the scenario a chain in its just-deployed state. */
async function prepare(mode) {
  const node = mode === 'edr' ? { client: startEdr() } : await startAnvil();
  const { client } = node;
  const market = await deployMarket(client);

  if (mode === 'fresh') {
    const stateFile = join(workDir, 'state.json');
    const dump = String(await client.request({ method: 'anvil_dumpState', params: [] }));
    writeFileSync(stateFile, gunzipSync(Buffer.from(dump.slice(2), 'hex')));
    await node.stop();
    return async (scenario) => {
      const fresh = await startAnvil(['--load-state', stateFile]);
      await scenario(fresh.client, market);
      await fresh.stop();
    };
  }

  let snapshot = await client.request({ method: 'evm_snapshot', params: [] });
  return async (scenario) => {
    assert(await client.request({ method: 'evm_revert', params: [snapshot] }));
    snapshot = await client.request({ method: 'evm_snapshot', params: [] }); // a revert consumes its snapshot
    await scenario(client, market);
  };
}

// ---- Transactions ----

/** Returns `send(to, data)`: sign, submit, await a successful receipt. Counts nonces from `nonce`. */
function sender(client, nonce, gas) {
  return async (to, data) => {
    const raw = await account.signTransaction({ ...TX_FIELDS, nonce: nonce++, gas, to, data });
    const hash = await client.sendRawTransaction({ serializedTransaction: raw });
    for (let poll = 0; poll < MAX_RECEIPT_POLLS; poll++) {
      const receipt = await client.request({ method: 'eth_getTransactionReceipt', params: [hash] });
      if (receipt) {
        assert.equal(receipt.status, '0x1');
        return receipt;
      }
    }
    throw new Error(`no receipt for ${hash}`);
  };
}

const calldata = ({ abi }, functionName, ...args) => encodeFunctionData({ abi, functionName, args });

/** Two tokens and one funded Uniswap V2 pair, from the bytecode that Uniswap publishes. */
async function deployMarket(client) {
  const send = sender(client, 0, 10_000_000n);
  const deploy = async ({ abi, bytecode }, ...args) =>
    (await send(undefined, encodeDeployData({ abi, bytecode: `0x${bytecode}`, args }))).contractAddress;

  const tokenIn = await deploy(ERC20, SUPPLY);
  const tokenOut = await deploy(ERC20, SUPPLY);
  const weth = await deploy(WETH9);
  const factory = await deploy(FACTORY, account.address);
  const router = await deploy(ROUTER, factory, weth);
  for (const token of [tokenIn, tokenOut]) await send(token, calldata(ERC20, 'approve', router, RESERVE));
  await send(router, calldata(ROUTER, 'addLiquidity', tokenIn, tokenOut, RESERVE, RESERVE, 0n, 0n, account.address, DEADLINE));
  return { tokenIn, tokenOut, router, nonce: await client.getTransactionCount({ address: account.address }) };
}

// ---- The scenario ----

/** Two quote providers on one server: /a quotes the pool's price, /b one percent less. */
async function startQuoteMock() {
  const server = createServer((request, response) => {
    const amountOut = request.url.startsWith('/a') ? AMOUNT_OUT : (AMOUNT_OUT * 99n) / 100n;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ amountOut: amountOut.toString() }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}`;
}

async function swapScenario(client, { tokenIn, tokenOut, router, nonce }, quoteUrl) {
  const me = account.address;
  const send = sender(client, nonce, 300_000n);
  const read = (address, functionName, ...args) => client.readContract({ address, abi: ERC20.abi, functionName, args });
  const quote = async (provider) =>
    BigInt((await (await fetch(`${quoteUrl}/${provider}?amountIn=${AMOUNT_IN}`)).json()).amountOut);

  const [a, b] = [await quote('a'), await quote('b')];
  // biome-ignore lint/complexity/useMathMinMax: Math.max throws on a BigInt
  const minOut = ((a > b ? a : b) * 995n) / 1000n;

  // Both checks fail if the chain was not restored.
  assert.equal(await read(tokenIn, 'allowance', me, router), 0n);
  assert.equal(await read(tokenIn, 'balanceOf', me), SUPPLY - RESERVE);

  await send(tokenIn, calldata(ERC20, 'approve', router, AMOUNT_IN));
  const swap = calldata(ROUTER, 'swapExactTokensForTokens', AMOUNT_IN, minOut, [tokenIn, tokenOut], me, DEADLINE);
  await client.call({ account: me, to: router, data: swap });
  await account.signMessage({ message: `swap ${AMOUNT_IN} for at least ${minOut}` });
  await send(router, swap);

  assert.equal(await read(tokenIn, 'balanceOf', me), SUPPLY - RESERVE - AMOUNT_IN);
  assert.equal(await read(tokenOut, 'balanceOf', me), SUPPLY - RESERVE + AMOUNT_OUT);
}

// ---- Main ----

const mode = process.argv[2];
const count = Number(process.argv[3]);
if (!Object.hasOwn(WARM_UP, mode) || !Number.isInteger(count) || count < 1) {
  console.error('usage: node swap-baseline.mjs <fresh|snapshot|edr> <count>');
  process.exit(2);
}

const quoteUrl = await startQuoteMock();
const run = await prepare(mode);
const scenario = (client, market) => swapScenario(client, market, quoteUrl);

for (let i = 0; i < WARM_UP[mode]; i++) await run(scenario);
const start = performance.now();
for (let i = 0; i < count; i++) await run(scenario);
const seconds = (performance.now() - start) / 1000;

console.log(`${mode}: ${count} scenarios in ${seconds.toFixed(2)} s; scenarios/s:`);
process.stdout.write(`${(count / seconds).toFixed(1)}\n`, () => process.exit(0));

#!/usr/bin/env node
// Gives solc-js the two calls that foundry-compilers makes of a native solc.
const solc = require("solc");
const version = process.argv.includes("--version");
console.log(version ? `Version: ${solc.version()}` : solc.compile(require("node:fs").readFileSync(0, "utf8")));

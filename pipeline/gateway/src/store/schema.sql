-- A subscription has one key at a time.
CREATE TABLE IF NOT EXISTS api_keys (subscription TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE, body TEXT NOT NULL) WITHOUT ROWID;
-- Each caller's count for the present minute and day.
CREATE TABLE IF NOT EXISTS usage (caller TEXT, span INTEGER, reset_at INTEGER NOT NULL, calls INTEGER NOT NULL, PRIMARY KEY (caller, span)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, owner BLOB NOT NULL, token_hash BLOB NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
-- Everything that is good once, and has been used: payments, calls of credit, grants and challenges.
CREATE TABLE IF NOT EXISTS claims (claim TEXT PRIMARY KEY, resource TEXT NOT NULL, claimed_at INTEGER NOT NULL) WITHOUT ROWID;
-- Authorizations that a facilitator has been asked to settle, with the transaction if it named one.
CREATE TABLE IF NOT EXISTS settlements (claim TEXT PRIMARY KEY, tx_hash BLOB) WITHOUT ROWID;
-- By payer and payment identifier.
CREATE TABLE IF NOT EXISTS purchases (id TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS challenges (id TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS bootstrap_grants (wallet BLOB PRIMARY KEY, hash BLOB NOT NULL UNIQUE) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS payment_intents (id TEXT PRIMARY KEY, credit_hash BLOB NOT NULL UNIQUE, body TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS top_ups (intent_id TEXT, tx_hash BLOB, calls INTEGER NOT NULL, PRIMARY KEY (intent_id, tx_hash)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS nonces (wallet BLOB, nonce TEXT, PRIMARY KEY (wallet, nonce)) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS provider_health (provider TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS provider_calls (day INTEGER PRIMARY KEY, calls INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS quotes (
    id TEXT NOT NULL UNIQUE,
    simulation_handle TEXT NOT NULL UNIQUE,
    trade BLOB NOT NULL,
    prepared INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS quotes_by_trade ON quotes (trade);
CREATE TABLE IF NOT EXISTS idempotency_keys (wallet BLOB, key TEXT, quote_id TEXT NOT NULL, PRIMARY KEY (wallet, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS simulations (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- A transaction settles at most one fee event.
CREATE TABLE IF NOT EXISTS fee_events (
    id TEXT PRIMARY KEY,
    wallet BLOB NOT NULL,
    quote_id TEXT NOT NULL,
    volume_micros INTEGER,
    tx_hash BLOB UNIQUE
);
CREATE INDEX IF NOT EXISTS fee_events_by_wallet ON fee_events (wallet);

CREATE TABLE IF NOT EXISTS research (signer BLOB, coin TEXT, body TEXT NOT NULL, PRIMARY KEY (signer, coin)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS action_nonces (signer BLOB PRIMARY KEY, last INTEGER NOT NULL) WITHOUT ROWID;
-- Orders and cancels that were passed on to Hyperliquid.
CREATE TABLE IF NOT EXISTS actions (
    signer BLOB,
    nonce INTEGER,
    account BLOB NOT NULL,
    hash BLOB NOT NULL,
    body TEXT NOT NULL,
    settled INTEGER NOT NULL,
    PRIMARY KEY (signer, nonce)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS actions_by_account ON actions (account, settled);

PRAGMA user_version = 1;

"""The monitor's history. Times are `records.timestamp`."""

MIGRATIONS = [
    """
    -- One for each start of this service.
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        plan TEXT NOT NULL,
        began TEXT NOT NULL,
        unencrypted INTEGER NOT NULL DEFAULT 0
    );
    -- The last reading of each ruleset. Closed: taken after every other service had stopped.
    CREATE TABLE readings (
        ruleset TEXT PRIMARY KEY,
        reading TEXT NOT NULL,
        looked TEXT NOT NULL,
        closed INTEGER NOT NULL
    );
    -- How much one counter rose. The amount is bytes for a peer, and otherwise packets.
    CREATE TABLE sightings (
        id INTEGER PRIMARY KEY,
        ruleset TEXT NOT NULL,
        kind TEXT NOT NULL,
        service TEXT NOT NULL,
        destination TEXT NOT NULL,
        protocol TEXT NOT NULL,
        port INTEGER NOT NULL,
        amount INTEGER NOT NULL,
        first TEXT NOT NULL,
        last TEXT NOT NULL
    );
    CREATE INDEX sightings_by_time ON sightings (last);
    CREATE TABLE incidents (
        id INTEGER PRIMARY KEY,
        state TEXT NOT NULL,
        cause TEXT NOT NULL,
        began TEXT NOT NULL,
        ended TEXT,
        acknowledged TEXT,
        acknowledged_by TEXT,
        why TEXT,
        salt TEXT
    );
    CREATE UNIQUE INDEX open_incidents ON incidents (cause) WHERE acknowledged IS NULL;
    -- The last one issued for each task, so that a step repeated after a crash gets no second.
    CREATE TABLE receipts (task TEXT PRIMARY KEY, since TEXT NOT NULL, record BLOB NOT NULL);
    """
]

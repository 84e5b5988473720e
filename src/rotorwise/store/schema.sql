-- Times are seconds since 1970. Ids that users see are never reused.

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made REAL NOT NULL,
    verb TEXT NOT NULL,
    machines TEXT NOT NULL,  -- JSON of their names
    summary TEXT NOT NULL,
    last_recording INTEGER NOT NULL,  -- recordings after this one were judged with the decision in force
    undone REAL
);
CREATE INDEX standing_decisions ON decisions (id) WHERE undone IS NULL;

-- What a decision overwrote.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    decision INTEGER NOT NULL REFERENCES decisions,
    in_table TEXT NOT NULL,
    row INTEGER NOT NULL,
    before TEXT NOT NULL  -- JSON of column to value; a blob is its hex in a list
);
CREATE INDEX changes_by_decision ON changes (decision);

CREATE TABLE machines (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,  -- JSON of machine.toml
    method TEXT NOT NULL,
    overhauled_after INTEGER  -- the last recording before the latest overhaul
);

CREATE TABLE points (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine INTEGER NOT NULL REFERENCES machines,
    key TEXT NOT NULL,
    name TEXT,
    channels TEXT,  -- JSON of the vibration channels' names and units
    recordings INTEGER NOT NULL DEFAULT 0,
    UNIQUE (machine, key)
);

CREATE TABLE conditions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine INTEGER NOT NULL REFERENCES machines,
    name TEXT NOT NULL,
    borrowed_from TEXT,  -- until a person confirms it
    forgotten INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0  -- recordings that point here themselves, and not through a pattern
);
CREATE INDEX conditions_by_machine ON conditions (machine);

-- Recordings point to a pattern and it to its root, so naming and merging touch no recording.
CREATE TABLE patterns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    point INTEGER NOT NULL REFERENCES points,
    root INTEGER,  -- itself, or the pattern it was merged into
    state TEXT NOT NULL,  -- tentative, new, dismissed or named
    condition INTEGER REFERENCES conditions,
    closed INTEGER NOT NULL DEFAULT 0,  -- by an overhaul
    size INTEGER NOT NULL DEFAULT 0,  -- as in conditions
    h REAL,
    separation REAL
);
CREATE INDEX patterns_by_root ON patterns (root);
CREATE INDEX patterns_by_state ON patterns (point, state);
CREATE INDEX patterns_by_condition ON patterns (condition) WHERE condition IS NOT NULL;

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    point INTEGER NOT NULL REFERENCES points,
    hash BLOB NOT NULL,
    file TEXT NOT NULL,
    start REAL,
    "end" REAL,
    reading TEXT,  -- JSON of the options it was read with; null if it came from no file that can be read again
    time REAL,
    seen REAL NOT NULL,  -- its time, or when it was stored if it has none
    rpm REAL,
    load REAL,
    measured_rpm REAL,
    usable INTEGER NOT NULL,
    reason TEXT,
    warnings TEXT,
    taught TEXT,  -- by whom its condition was given: person or transfer; null for a diagnosis
    ignored INTEGER NOT NULL DEFAULT 0,
    condition INTEGER REFERENCES conditions,  -- comes before its pattern's
    pattern INTEGER REFERENCES patterns,
    nearest INTEGER REFERENCES conditions,
    confidence REAL,
    novelty REAL,
    velocity REAL,
    acceleration REAL,
    envelope REAL,
    kurtosis REAL,
    zone TEXT,
    rise REAL,
    severe TEXT,  -- why
    UNIQUE (point, hash)
);
CREATE INDEX recordings_by_time ON recordings (point, seen);
CREATE INDEX recordings_by_pattern ON recordings (pattern, seen) WHERE pattern IS NOT NULL;

CREATE TRIGGER count_added AFTER INSERT ON recordings BEGIN
    UPDATE points SET recordings = recordings + 1 WHERE id = NEW.point;
    UPDATE conditions SET size = size + 1 WHERE id = NEW.condition;
    UPDATE patterns SET size = size + 1 WHERE id = NEW.pattern AND NEW.condition IS NULL;
END;
CREATE TRIGGER count_removed AFTER DELETE ON recordings BEGIN
    UPDATE points SET recordings = recordings - 1 WHERE id = OLD.point;
    UPDATE conditions SET size = size - 1 WHERE id = OLD.condition;
    UPDATE patterns SET size = size - 1 WHERE id = OLD.pattern AND OLD.condition IS NULL;
END;
CREATE TRIGGER count_moved AFTER UPDATE OF condition, pattern ON recordings BEGIN
    UPDATE conditions SET size = size - 1 WHERE id = OLD.condition;
    UPDATE conditions SET size = size + 1 WHERE id = NEW.condition;
    UPDATE patterns SET size = size - 1 WHERE id = OLD.pattern AND OLD.condition IS NULL;
    UPDATE patterns SET size = size + 1 WHERE id = NEW.pattern AND NEW.condition IS NULL;
END;

CREATE TABLE layouts (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    version INTEGER NOT NULL,
    features TEXT NOT NULL
);

-- Kept apart from recordings, so that trends and lists read few pages.
CREATE TABLE measures (
    id INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    layout INTEGER NOT NULL REFERENCES layouts,
    described INTEGER NOT NULL,  -- checksum of the description it was computed with
    signature BLOB NOT NULL,  -- float16
    evidence BLOB NOT NULL,
    levels BLOB NOT NULL  -- float32
);

CREATE TABLE exemplars (
    id INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    point INTEGER NOT NULL,
    active INTEGER NOT NULL,
    pinned INTEGER NOT NULL  -- a decision touched it, so an undo may need its waveform
);
CREATE INDEX active_exemplars ON exemplars (point) WHERE active;
CREATE INDEX unused_exemplars ON exemplars (id) WHERE NOT active AND NOT pinned;

CREATE TABLE waveforms (
    id INTEGER PRIMARY KEY REFERENCES exemplars ON DELETE CASCADE,
    rate REAL NOT NULL,
    channels TEXT NOT NULL,  -- JSON, with each one's offset and step
    samples BLOB NOT NULL  -- int16
);

CREATE TABLE alarms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    point INTEGER NOT NULL REFERENCES points,
    condition INTEGER REFERENCES conditions,  -- null for severe vibration
    reason TEXT,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    count INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    acknowledged REAL
);
CREATE INDEX open_alarms ON alarms (point) WHERE acknowledged IS NULL AND NOT withdrawn;

-- A cache: arrays only.
CREATE TABLE models (
    point INTEGER NOT NULL,
    view BLOB NOT NULL,
    stamp BLOB NOT NULL,
    arrays BLOB NOT NULL,
    UNIQUE (point, view)
);

-- Files that a watcher has dealt with, and messages that it has yet to deliver.
CREATE TABLE watched (
    file TEXT PRIMARY KEY,
    version TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL UNIQUE,  -- a pattern's or an alarm's id
    body TEXT  -- JSON; null once delivered
);

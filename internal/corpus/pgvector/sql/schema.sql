CREATE EXTENSION IF NOT EXISTS vector;

CREATE TABLE delibera_format (version integer NOT NULL);

CREATE TABLE delibera_chunks (
    installation text NOT NULL,
    corpus       text NOT NULL,
    version      uuid NOT NULL,
    ordinal      integer NOT NULL,
    -- UTF-8, as bytea because text cannot hold a NUL.
    body         bytea NOT NULL,
    heading      bytea NOT NULL,
    line         integer NOT NULL,
    page         integer NOT NULL,
    -- Each term once, how often each occurs, and the sum of those counts.
    terms        text[] NOT NULL,
    counts       integer[] NOT NULL,
    length       integer NOT NULL,
    -- Of any dimension, and with no index: pgvector applies a filter after an
    -- approximate scan, which would lose live rows behind other corpora's.
    embedding    vector,
    PRIMARY KEY (installation, corpus, version, ordinal)
);

CREATE INDEX delibera_chunks_terms ON delibera_chunks USING gin (terms);

-- A version's chunks never change, so a row that is there already is this one.
INSERT INTO delibera_chunks
    (installation, corpus, version, ordinal, body, heading, line, page, terms, counts, length, embedding)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12::real[]::vector)
ON CONFLICT DO NOTHING

-- $1 installation, $2 corpus, $3 live versions, $4 limit, $5 vector.
SELECT version, body, heading, line, page, 1 - (embedding <=> $5::real[]::vector) AS score
FROM delibera_chunks
WHERE installation = $1 AND corpus = $2 AND version = ANY ($3) AND embedding IS NOT NULL
ORDER BY score DESC, version, ordinal
LIMIT $4

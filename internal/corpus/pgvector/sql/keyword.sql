-- $1 installation, $2 corpus, $3 live versions, $4 limit, $5 terms.
-- BM25 with k1 = 1.2 and b = 0.75. Postgres's own ts_rank takes no account of
-- how rare a term is.
WITH live AS NOT MATERIALIZED (
    SELECT * FROM delibera_chunks
    WHERE installation = $1 AND corpus = $2 AND version = ANY ($3)
), totals AS MATERIALIZED (
    SELECT count(*)::float8 AS chunks, avg(length)::float8 AS mean_length FROM live
), postings AS (
    SELECT version, ordinal, length, occurrences::float8, (count(*) OVER (PARTITION BY term))::float8 AS holders
    FROM live, unnest(terms, counts) AS posting (term, occurrences)
    WHERE terms && $5::text[] AND term = ANY ($5::text[])
), best AS (
    SELECT version, ordinal, sum(
        ln(1 + (chunks - holders + 0.5) / (holders + 0.5))
        * occurrences * 2.2 / (occurrences + 1.2 * (0.25 + 0.75 * length / mean_length))
    ) AS score
    FROM postings, totals
    GROUP BY version, ordinal
    ORDER BY score DESC, version, ordinal
    LIMIT $4
)
SELECT version, body, heading, line, page, score
FROM best JOIN live USING (version, ordinal)
ORDER BY score DESC, version, ordinal

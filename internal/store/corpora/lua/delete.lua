-- Removes a corpus, and notes that all its chunks are garbage.
local tenant, id = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why == 'no corpus' and 'ok' or why} end

redis.call('UNLINK', corpus.hash, corpus.documents, corpus.versions)
redis.call('HDEL', key.corpora .. tenant, corpus.foldedName)
redis.call('ZADD', corpus.garbage, nowMs, garbageMember('retired', id, ''))
return {'ok'}

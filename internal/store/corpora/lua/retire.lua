-- Removes a document, if the version is still its live one.
local tenant, id, document, version = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

local present, chunks = live(corpus, document)
if present ~= version then return {'ok'} end

redis.call('HDEL', corpus.documents, document)
redis.call('HDEL', corpus.versions, document)
redis.call('ZADD', corpus.garbage, nowMs, garbageMember('retired', id, version))
-- An empty corpus takes the model of its next document.
if redis.call('HLEN', corpus.versions) == 0 then
  redis.call('HDEL', corpus.hash, 'embeddingModel', 'dimension', 'documentPrefix', 'queryPrefix')
end
recordChange(corpus, 'retired ' .. version, -chunks)
return {'ok'}

-- Makes a staged version live in place of the expected one, which is '' for a new document.
local tenant, id, document, version, chunks, title, json, model, dimension, maxChunks, documentPrefix, queryPrefix, expected = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

local old, oldChunks = live(corpus, document)
if old == version then return {'ok'} end
if (old or '') ~= expected then return {'changed'} end
-- If the version is no longer staged, a sweep took it, or it was published and then replaced.
if redis.call('ZREM', corpus.garbage, garbageMember('staged', id, version)) == 0 then return {'lapsed'} end

local function refuse(...)
  redis.call('ZADD', corpus.garbage, nowMs, garbageMember('retired', id, version))
  return {...}
end

local f = redis.call('HMGET', corpus.hash, 'embeddingModel', 'dimension', 'chunkCount', 'documentPrefix')
if f[1] and (f[1] ~= model or f[2] ~= dimension) then return refuse('other model', f[1], f[2]) end
if f[1] and (f[4] or '') ~= documentPrefix then return refuse('lapsed') end
local added = tonumber(chunks) - oldChunks
if maxChunks ~= '0' and tonumber(f[3]) + added > tonumber(maxChunks) then return refuse('full') end

if old then redis.call('ZADD', corpus.garbage, nowMs, garbageMember('retired', id, old)) end
redis.call('HSET', corpus.documents, document, json)
redis.call('HSET', corpus.versions, document, version .. ' ' .. chunks .. ' ' .. title)
redis.call('HSET', corpus.hash, 'embeddingModel', model, 'dimension', dimension, 'documentPrefix', documentPrefix, 'queryPrefix', queryPrefix)
recordChange(corpus, 'published ' .. version, added)
return {'ok'}

-- Notes a version as garbage before its first chunk is written.
local tenant, id, document, version, dueMs = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

-- A copy of this call that arrives late must not condemn what is now live.
if live(corpus, document) ~= version then
  redis.call('ZADD', corpus.garbage, dueMs, note('staged', id, version))
end
return {'ok'}

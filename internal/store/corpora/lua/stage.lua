-- Marks a version as garbage before its first chunk is written, so that a sweep removes it if
-- the upload never finishes.
local tenant, id, document, version, dueMs = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

-- A late repeat of this call must not mark the live version as garbage.
if live(corpus, document) ~= version then
  redis.call('ZADD', corpus.garbage, dueMs, garbageMember('staged', id, version))
end
return {'ok'}

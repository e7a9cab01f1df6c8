-- Returns the length of a corpus's hash and the hash. Then come its listings,
-- unless the caller has them as of the last change.
local tenant, id, known = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

local fields = redis.call('HGETALL', corpus.hash)
local reply = {'ok', tostring(#fields), unpack(fields)}
if known ~= corpus.lastChange then
  for _, value in ipairs(redis.call('HGETALL', corpus.versions)) do reply[#reply + 1] = value end
end
return reply

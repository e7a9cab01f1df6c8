-- Returns every document of a corpus, as JSON.
local tenant, id = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

local reply = redis.call('HVALS', corpus.documents)
table.insert(reply, 1, 'ok')
return reply

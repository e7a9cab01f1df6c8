-- Returns the listing of one document, and the document as JSON.
local tenant, id, document = unpack(ARGV, 2)

local corpus, why = open(tenant, id)
if not corpus then return {why} end

local listing = redis.call('HGET', corpus.versions, document)
return listing and {'ok', listing, redis.call('HGET', corpus.documents, document)} or {'no document'}

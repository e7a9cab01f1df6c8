-- Reads one page of an index, newest first, and its size.
local kind, tenant, template, status, first, last = unpack(ARGV, 3, 8)

-- Runs that expired since the last sweep would be counted but not shown.
for _, text in ipairs(due(key.expiries, 0)) do removeExpired(text) end

local name = indexKey(kind, escape(tenant), escape(template), status)
local page = {}
-- An empty first page ends at -1, which to Redis is the end of the index.
for _, id in ipairs(last ~= '-1' and redis.call('ZREVRANGE', name, first, last) or {}) do
  local run = load(id)
  if run then page[#page + 1] = view(run) end
end
return {'ok', redis.call('ZCARD', name), page}

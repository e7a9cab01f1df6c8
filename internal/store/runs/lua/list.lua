-- Reads one page of a tenant's runs, newest first, and how many match.
local kind, tenant, template, status, offset, limit = unpack(ARGV, first, last)
template, offset, limit = escape(template), tonumber(offset), tonumber(limit)

-- Runs that expired since the last sweep would be counted but not shown.
unlistExpired()

local group, ids, total = groupOf(kind, escape(tenant), template), {}, 0
local _, name = indexesOf(group, status)
if status == '' or isFinished[status] then
  total, ids = redis.call('ZCARD', name), limit > 0 and redis.call('ZREVRANGE', name, text(offset), text(offset + limit - 1)) or {}
else
  -- Unfinished runs have no index by status: they are few, and the tenant's queue has them. Only
  -- those of format 1 are in the index.
  local matching = redis.call('ZRANGE', name, '0', '-1')
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', group.queue, rank[status] or rank.High, rank[status] or rank.inLine)) do
    local id, itsKind, itsTemplate = string.match(member, '^(%S+) (%S+) (%S*)$')
    if itsKind == kind and (template == '' or itsTemplate == template) then matching[#matching + 1] = id end
  end
  table.sort(matching)
  total = #matching
  for i = total - offset, math.max(1, total - offset - limit + 1), -1 do ids[#ids + 1] = matching[i] end
end

local page = {}
for _, id in ipairs(ids) do
  local run, hash = load(id)
  if run then page[#page + 1] = view(run, hash) end
end
return {'ok', total, page}

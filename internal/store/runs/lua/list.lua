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
  -- Unfinished runs have no index by status, unless they are of format 1, so the tenant's queue is
  -- searched. It is in order of age within each score.
  local newest = redis.call('ZRANGE', name, '0', '-1')
  local pattern = ' ' .. kind .. ' ' .. template
  total = #newest
  for score = tonumber(rank[status] or rank.High), tonumber(rank[status] or rank.inLine) do
    local kept = 0
    for _, member in ipairs(redis.call('ZREVRANGEBYSCORE', group.queue, text(score), text(score))) do
      local _, ends = string.find(member, pattern, 1, true)
      if ends and (template == '' or ends == #member) then
        total, kept = total + 1, kept + 1
        if kept <= offset + limit then newest[#newest + 1] = idOf(member) end
      end
    end
  end
  table.sort(newest)
  for i = #newest - offset, math.max(1, #newest - offset - limit + 1), -1 do ids[#ids + 1] = newest[i] end
end

local page = {}
for _, id in ipairs(ids) do
  local run, hash = load(id)
  if run then page[#page + 1] = view(run, hash) end
end
return {'ok', total, page}

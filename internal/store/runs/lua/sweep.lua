-- Fails runs that have waited too long, and prunes what expired keys and dead
-- workers leave behind. Returns the size of its batch, and how many overdue
-- runs are left to a newer release, which the next call skips.
local entry, lastError, deadMs, skip = ARGV[3], ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])

local overdue, expired = due(key.deadlines, skip), due(key.expiries, 0)
for _, text in ipairs(overdue) do
  local run = load(parseTimerMember(text).id)
  if not run then
    removeExpired(text)
  elseif run.format > setting.format then
    skip = skip + 1
  else
    finish(run, 'Failed', entry, lastError)
  end
end
for _, text in ipairs(expired) do removeExpired(text) end

-- Deleting a consumer orphans its pending entries, so only empty ones go. A
-- live one comes back with its next read.
local consumers = redis.pcall('XINFO', 'CONSUMERS', key.jobs, setting.group)
for _, fields in ipairs(type(consumers) == 'table' and consumers or {}) do
  local consumer = {}
  for i = 1, #fields, 2 do consumer[fields[i]] = fields[i + 1] end
  if consumer.pending == 0 and (consumer.idle or 0) > deadMs then
    redis.call('XGROUP', 'DELCONSUMER', key.jobs, setting.group, consumer.name)
  end
end
return {'ok', math.max(#overdue, #expired), skip}

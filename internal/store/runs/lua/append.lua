-- Adds a worker's entry to its log. An ending also ends the run, and a gate parks it. The entry is
-- followed by the fields of the hash that it changes.
local id, token, position, entry, entryType, lastError = unpack(ARGV, first, first + 5)
if first == 3 then allowWhenFull() end

local run = load(id)
if not run or run.token ~= token then
  -- A repeat may find itself fenced, because an ending or a gate revokes its own token.
  if redis.call('LINDEX', key.log .. id, position) ~= entry then return 'fenced' end
  if run then mend(run) end
  return 'ok'
end

-- The length that RPUSH returns shows whether the log ended where the worker expects.
local before = redis.call('RPUSH', run.log, entry) - 1
if before ~= tonumber(position) then
  redis.call('RPOP', run.log)
  if redis.call('LINDEX', run.log, position) ~= entry then
    return catchUp(run, redis.call('LINDEX', run.log, '-1')) and 'fenced' or 'diverged'
  end
  if before > position + 1 then return 'ok' end -- a late repeat; an immediate one does the rest again
end
announce(run, entryType, position)

if endings[entryType] then
  if last > first + 5 then redis.call('HSET', run.state, unpack(ARGV, first + 6, last)) end
  finish(run, endings[entryType], lastError)
  return 'ok'
end
if position == '0' then expire(run, run.log) end
redis.call('HSET', run.state, 'attempts', '0', 'lastProgressAt', now, unpack(ARGV, first + 6, last))
if entryType == 'gate' then park(run) end
return 'ok'

-- Adds a worker's entry to its log. An ending also ends the run, and a gate parks it. The entry is
-- followed by the fields of the hash that it changes.
local id, token, position, entry, entryType, lastError = unpack(ARGV, first, first + 5)
if first == 3 then allowWhenFull() end

-- Most entries change no status, and need nothing of the run but its token.
local state, log = key.state .. id, key.log .. id
local run = (endings[entryType] or entryType == 'gate' or position == '0') and load(id)
if (run and run.token or redis.call('HGET', state, 'token')) ~= token then
  -- A repeat may find itself fenced, because an ending or a gate revokes its own token.
  if redis.call('LINDEX', log, position) ~= entry then return 'fenced' end
  if run then mend(run) end
  return 'ok'
end

-- The length that RPUSH returns shows whether the log ended where the worker expects.
local before = redis.call('RPUSH', log, entry) - 1
if before ~= tonumber(position) then
  redis.call('RPOP', log)
  if redis.call('LINDEX', log, position) ~= entry then
    return catchUp(load(id), redis.call('LINDEX', log, '-1')) and 'fenced' or 'diverged'
  end
  if before > position + 1 then return 'ok' end -- a late repeat; an immediate one does the rest again
end
announce(id, entryType, position)

if endings[entryType] then
  if last > first + 5 then redis.call('HSET', state, unpack(ARGV, first + 6, last)) end
  finish(run, endings[entryType], lastError)
  return 'ok'
end
if position == '0' then expire(run, log) end
redis.call('HSET', state, 'attempts', '0', 'lastProgressAt', now, unpack(ARGV, first + 6, last))
if entryType == 'gate' then park(run) end
return 'ok'

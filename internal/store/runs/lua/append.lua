-- Adds a worker's entry to the log. An entry with a status also ends the run,
-- and a gate parks it.
local id, token, position, entry, entryType, round, inputTokens, outputTokens, cost, status, lastError = unpack(ARGV, 3, 13)

-- This comes before the fence, because an ending or a gate revokes its own token.
if redis.call('LINDEX', key.log .. id, position) == entry then return {'ok'} end

local run = load(id)
if not run or run.token ~= token then return {'fenced'} end
if redis.call('LLEN', run.log) ~= tonumber(position) then return {'diverged'} end

if status ~= '' then
  finish(run, status, entry, lastError)
  return {'ok'}
end

redis.call('PERSIST', run.log) -- lets a full Redis through; touch sets the TTL again
write(run, entry, entryType)
redis.call('HSET', run.state, 'attempts', 0)
if round ~= '0' then redis.call('HSET', run.state, 'round', round) end
if inputTokens ~= '0' or outputTokens ~= '0' then
  redis.call('HINCRBY', run.state, 'inputTokens', inputTokens)
  redis.call('HINCRBY', run.state, 'outputTokens', outputTokens)
end
if cost ~= '0' then redis.call('HINCRBYFLOAT', run.state, 'costUsd', cost) end
if entryType == 'gate' then
  dequeue(run)
  redis.call('HDEL', run.state, 'worker')
  setStatus(run, 'AwaitingApproval')
end
touch(run)
return {'ok'}

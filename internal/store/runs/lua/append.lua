-- Adds workers' entries to their logs. An entry with a status also ends its run,
-- and a gate parks it.
return runBatch(function(first, last)
  local id, token, position, entry, entryType, round, inputTokens, outputTokens, cachedTokens, cost, status, lastError = unpack(ARGV, first, last)

  local run = load(id)
  local fenced = not run or run.token ~= token
  if fenced or redis.call('LLEN', run.log) ~= tonumber(position) then
    -- A repeat may find itself fenced, because an ending or a gate revokes its own token.
    if redis.call('LINDEX', key.log .. id, position) == entry then return 'ok' end
    return fenced and 'fenced' or 'diverged'
  end

  if status ~= '' then
    finish(run, status, entry, lastError)
    return 'ok'
  end

  redis.call('PERSIST', run.log) -- a first write that adds no data, so a full Redis runs the script
  appendEntry(run, entry, entryType)
  redis.call('HSET', run.state, 'attempts', '0', 'lastProgressAt', now)
  if round ~= '0' then redis.call('HSET', run.state, 'round', round) end
  if inputTokens ~= '0' or outputTokens ~= '0' then
    redis.call('HINCRBY', run.state, 'inputTokens', inputTokens)
    redis.call('HINCRBY', run.state, 'outputTokens', outputTokens)
  end
  if cachedTokens ~= '0' then redis.call('HINCRBY', run.state, 'cachedInputTokens', cachedTokens) end
  if cost ~= '0' then redis.call('HINCRBYFLOAT', run.state, 'costUsd', cost) end
  if entryType == 'gate' then
    dequeue(run, 'worker')
    setStatus(run, 'AwaitingApproval')
  end
  extendDeadline(run)
  return 'ok'
end)

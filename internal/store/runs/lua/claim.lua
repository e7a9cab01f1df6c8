-- Gives delivered jobs to their worker, each under a new token that revokes the previous one.
-- For each it returns the run's hash as it was before the claim, its spec and its log.
return runBatch(function(first, last)
  local id, jobId, consumer, token, giveUpEntry, giveUpError = unpack(ARGV, first, last)

  local hash, run = redis.call('HGETALL', key.state .. id), {}
  for i = 1, #hash, 2 do run[hash[i]] = hash[i + 1] end
  if run.format and tonumber(run.format) > setting.format then return 'too new' end
  if not run.status or run.jobId ~= jobId then
    dropJob(jobId)
    return 'not found'
  end
  if not owns(consumer, jobId) then return 'fenced' end
  withKeys(id, run)

  local log = redis.call('LRANGE', run.log, '0', '-1')
  if run.token ~= token then
    if run.attempts >= setting.maxAttempts then
      if not giveUpEntry then return 'no attempts left' end
      finish(run, 'Failed', giveUpEntry, giveUpError)
      return 'finished'
    end
    local queuedAtMs = redis.call('ZSCORE', key.queued, id)
    setStatus(run, 'Running', 'token', token, 'worker', consumer, 'attempts', string.format('%d', run.attempts + 1),
      'claimedAt', now, 'startedAt', run.startedAt or now, 'queuedAtMs', queuedAtMs or ARGV[1])
    leaveLine(run)
    if run.waitingOn then redis.call('HDEL', run.state, 'waitingOn') end
    -- To save writes, a run that has used less than a hundredth of its wait gets its new deadline
    -- from its first renewal or entry.
    if not queuedAtMs or nowMs - tonumber(queuedAtMs) >= setting.maxWait / 100 then extendDeadline(run) end
  end
  -- The lease runs from this call, which is where the worker starts its own clock.
  restartLease(consumer, jobId)
  return {'ok', hash, redis.call('GET', run.spec) or '', log[1] and log or false}
end)

-- Gives delivered jobs to their worker, each under a new token, which fences the
-- last. It returns a run's hash as it found it, its spec and its log.
local restartLease = {} -- by consumer

return each(function(first, last)
  local id, jobId, consumer, token, giveUpEntry, giveUpError = unpack(ARGV, first, last)

  local hash, run = redis.call('HGETALL', key.state .. id), {}
  for i = 1, #hash, 2 do run[hash[i]] = hash[i + 1] end
  if run.format and tonumber(run.format) > setting.format then return 'too new' end
  if not run.status or run.jobId ~= jobId then
    dropJob(jobId)
    return 'not found'
  end
  if not owns(consumer, jobId) then return 'fenced' end
  named(id, run)

  local log = redis.call('LRANGE', run.log, '0', '-1')
  if run.token ~= token then
    if run.attempts >= setting.maxAttempts then
      if not giveUpEntry then return 'spent' end
      finish(run, 'Failed', giveUpEntry, giveUpError)
      return 'finished'
    end
    local queuedAtMs = redis.call('ZSCORE', key.queued, id)
    setStatus(run, 'Running', 'token', token, 'worker', consumer, 'attempts', string.format('%d', run.attempts + 1),
      'claimedAt', now, 'startedAt', run.startedAt or now, 'queuedAtMs', queuedAtMs or ARGV[1])
    if run.waitingOn then redis.call('HDEL', run.state, 'waitingOn') end
    -- A run that has used less than a hundredth of its wait leaves this to its
    -- first renewal or entry.
    if not queuedAtMs or nowMs - tonumber(queuedAtMs) >= setting.maxWait / 100 then touch(run) end
  end
  -- The lease runs from this call, which is where the worker starts its own clock.
  restartLease[consumer] = restartLease[consumer] or {'XCLAIM', key.jobs, setting.group, consumer, '0', option = 'JUSTID'}
  laterOnJobs(restartLease[consumer], jobId)
  return {'ok', hash, redis.call('GET', run.spec) or '', log[1] and log or false}
end)

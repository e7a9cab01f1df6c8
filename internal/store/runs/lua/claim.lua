-- Gives a delivered job to its worker under a new token, which fences the last.
local id, jobId, consumer, token, giveUpEntry, giveUpError = unpack(ARGV, 3, 8)

local run = load(id)
if run and run.format > setting.format then return {'too new'} end
if not run or run.jobId ~= jobId then
  dropJob(jobId)
  return {'not found'}
end
if not owns(consumer, jobId) then return {'fenced'} end

if run.token ~= token then
  if run.attempts >= setting.maxAttempts then
    finish(run, 'Failed', giveUpEntry, giveUpError)
    return {'finished'}
  end
  redis.call('HSET', run.state, 'token', token, 'worker', consumer, 'attempts', run.attempts + 1, 'claimedAt', now)
  redis.call('HSET', run.state, 'queuedAtMs', redis.call('ZSCORE', key.queued, id) or nowMs)
  redis.call('HSETNX', run.state, 'startedAt', now)
  redis.call('HDEL', run.state, 'waitingOn')
  setStatus(run, 'Running')
  touch(run)
end
-- The lease runs from this call, which is where the worker starts its own clock.
redis.call('XCLAIM', key.jobs, setting.group, consumer, 0, jobId, 'JUSTID')
return {'ok', view(run), redis.call('GET', key.spec .. id) or '', redis.call('LRANGE', run.log, 0, -1)}

-- Hands a job back, claimed or only delivered, and spends no attempt.
local id, jobId, consumer, token, idleMs = unpack(ARGV, 3, 7)
local postponed = idleMs == '0'

local owner = owns(consumer, jobId)
local run = load(id)
if run and run.token == token then
  local queuedAtMs = tonumber(redis.call('HGET', run.state, 'queuedAtMs') or nowMs)
  revoke(run, 'worker')
  setStatus(run, 'Pending', 'attempts', math.max(0, run.attempts - 1))
  extendDeadline(run)
  -- A run that no worker can do is claimed and postponed once a lease. It keeps
  -- its first queueing time, or it would never show in the backlog and never time out.
  if postponed then
    redis.call('ZADD', key.queued, queuedAtMs, id)
    redis.call('ZADD', key.deadlines, queuedAtMs + setting.maxWait, timerMember(run))
  end
elseif run and run.token and run.worker == consumer then
  return {'ok'} -- a late repeat: the worker has claimed the job again since
end
if owner then
  -- An entry that looks long idle is reclaimed, but it wakes no blocked reader.
  redis.call('XCLAIM', key.jobs, setting.group, consumer, 0, jobId, 'IDLE', idleMs, 'JUSTID')
  if not postponed then signal('released') end
end
return {'ok'}

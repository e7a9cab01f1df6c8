-- Hands a job back, claimed or only delivered, and spends no attempt.
local id, jobId, consumer, token, idleMs = unpack(ARGV, 3, 7)

local owner = owns(consumer, jobId)
local run = load(id)
if run and run.token == token then
  revoke(run)
  redis.call('HDEL', run.state, 'worker')
  redis.call('HSET', run.state, 'attempts', math.max(0, run.attempts - 1))
  setStatus(run, 'Pending')
  touch(run)
end
if owner then
  -- An entry that looks long idle is reclaimed, but it wakes no blocked reader.
  redis.call('XCLAIM', key.jobs, setting.group, consumer, 0, jobId, 'IDLE', idleMs, 'JUSTID')
  if idleMs ~= '0' then signal('released') end
end
return {'ok'}

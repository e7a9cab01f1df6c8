-- Hands a job back, claimed or only delivered, and spends no attempt.
local id, jobId, consumer, token, idleMs = unpack(ARGV, 3, 7)
local postponed = idleMs == '0'

local owner = owns(consumer, jobId)
local run = load(id)
if run and run.token == token then
  requeue(run, postponed)
elseif run and run.token and run.worker == consumer then
  return {'ok'} -- a late repeat: the worker has claimed the job again since
end
if owner then
  -- An entry that looks long idle is reclaimed, but it wakes no blocked reader.
  redis.call('XCLAIM', key.jobs, setting.group, consumer, 0, jobId, 'IDLE', idleMs, 'JUSTID')
  if not postponed then signal('released') end
end
return {'ok'}

-- Sets a run aside in the line for its need, and spends no attempt. Its job stays on the stream
-- but leaves the pending list, so that no worker reclaims it.
local id, token, need, cause, waitingOn, untilMs = unpack(ARGV, 3, 8)

local run = load(id)
if not run or run.token ~= token then return {'ok'} end

requeue(run, run.attempts > 0) -- an entry resets the attempts, so a run that has progressed waits afresh
local begun = redis.call('HSET', key.lines, need, cause) == 1
redis.call('ZADD', key.line .. need, untilMs, id .. ' ' .. run.jobId)
redis.call('HSET', run.state, 'need', need, 'waitingOn', waitingOn)
redis.call('XACK', key.jobs, setting.group, run.jobId)
if begun then signal('released') end
return {'ok'}

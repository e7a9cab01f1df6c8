-- Counts the queued, running and parked runs, and the longest wait for a worker.
local unfinished, queued = redis.call('ZCARD', key.deadlines), redis.call('ZCARD', key.queued)
-- The job of a run that expired stays on the stream until a worker drops it.
local jobs = math.min(redis.call('XLEN', key.jobs), unfinished)

local since = redis.call('ZRANGE', key.queued, 0, 0, 'WITHSCORES')[2]
local waitedMs = since and nowMs - tonumber(since) or 0 -- negative if clocks disagree
return {'ok', queued, math.max(0, jobs - queued), unfinished - jobs, math.max(0, waitedMs)}

-- The migration from format 1. Workers are upgraded first, so they keep a run of that format in the
-- sets which the API nodes of that format read. Upgraded API nodes then convert it.
local liveStatuses = {'Pending', 'Running', 'AwaitingApproval'}

-- complete adds what format 1 kept in sorted sets, or took from the settings of each process.
function format1.complete(run)
  run.maxWaitMs, run.ttlMs = setting.maxWait, setting.stateTTL
  if not isFinished[run.status] then
    run.deadlineMs = tonumber(redis.call('ZSCORE', key.deadlines, run.member) or nowMs() + run.maxWaitMs)
    run.bytes = redis.call('STRLEN', run.spec)
    return
  end
  local expiry = redis.call('ZSCORE', key.expiries, run.member)
  run.ttlMs = expiry and math.max(1, run.ttlMs) or 0
  run.deadlineMs = expiry and expiry - run.ttlMs or 0
end

function format1.place(run)
  for _, status in ipairs(liveStatuses) do
    if status ~= run.status then unindex(run, status) end
  end
  index(run, run.status)
  if run.status == 'Pending' and run.need then joinLine(run) end
  if run.status == 'Pending' and not run.need then
    redis.call('ZADD', key.queued, 'NX', text(nowMs()), run.id)
  else
    redis.call('ZREM', key.queued, run.id)
  end
  if isFinished[run.status] then
    if run.ttlMs > 0 then redis.call('ZADD', key.expiries, text(expiresAt(run)), run.member) end
    redis.call('SREM', key.unfinished .. run.tenant, run.id)
    buffer('ZREM', key.deadlines, run.member)
  end
end

-- forget removes a run from the sets that only format 1 has.
function format1.forget(run)
  for _, status in ipairs(liveStatuses) do unindex(run, status) end
  redis.call('SREM', key.unfinished .. run.tenant, run.id)
  buffer('ZREM', key.queued, run.id)
  buffer('ZREM', key.expiries, run.member)
end

-- convert is safe to cut short and to repeat, because the old sets, through which a run is found,
-- let go of it last.
function format1.convert(run)
  if run.format == 1 then
    run.format = setting.format
    redis.call('HSET', run.state, 'format', text(run.format), 'bytes', text(run.bytes or 0),
      'maxWaitMs', text(run.maxWaitMs), 'ttlMs', text(run.ttlMs), 'deadlineMs', text(run.deadlineMs))
    if not isFinished[run.status] then countBytes(run.tenant, run.bytes) end
  end
  if run.need and run.status ~= 'Pending' then leaveLane(run, run.need) end -- format 1 knows no lines
  place(run)
  format1.forget(run)
end


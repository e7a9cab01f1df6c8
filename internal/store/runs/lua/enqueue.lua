-- Admits runs and puts their jobs on the stream. A run that arrives with its log
-- complete is only stored.

-- The room that is left is read once, and then counted down.
local room, tenantRoom = nil, {}

-- admit reserves a place for a run, or returns why there is none. The stream must never reach
-- MAXLEN, which would trim running and waiting jobs alike. Parked runs count because they come
-- back, and the job of a run that expired counts until a worker drops it.
local function admit(unfinished)
  room = room or setting.maxLen - math.max(redis.call('ZCARD', key.deadlines), redis.call('XLEN', key.jobs))
  if room <= 0 then return 'queue full' end
  if setting.tenantMax > 0 then
    local left = tenantRoom[unfinished] or setting.tenantMax - redis.call('SCARD', unfinished)
    if left <= 0 then return 'tenant full' end
    tenantRoom[unfinished] = left - 1
  end
  room = room - 1
end

-- setWithTTL sets a key with the TTL of an unfinished run.
local function setWithTTL(name, value)
  if setting.stateTTL == 0 then redis.call('SET', name, value) else redis.call('SET', name, value, 'PX', unfinishedTTL) end
end

return runBatch(function(first, last)
  local id, kind, tenant, template, spec, idempotencyHash, fingerprint, exclusive, fieldCount = unpack(ARGV, first, first + 8)
  local firstField = first + 9
  local firstEntry = firstField + tonumber(fieldCount) -- then entries, each after its type

  -- Repeats are recognised before admission: the first call may have filled the queue.
  if redis.call('EXISTS', key.state .. id) == 1 then return {'ok', view(load(id))} end

  local idempotency = idempotencyHash ~= '' and escape(tenant) .. ':' .. idempotencyHash
  if idempotency then
    local firstId, firstFingerprint = string.match(redis.call('GET', key.idempotency .. idempotency) or '', '^(%S+) (.*)$')
    local earlier = firstId and load(firstId)
    if earlier and firstFingerprint ~= fingerprint then return 'key reused' end
    if earlier then return {'ok', view(earlier)} end
  end

  local run = withKeys(id, {
    status = 'Pending', kind = kind, tenant = tenant, template = template, attempts = 0, format = setting.format,
    idempotency = idempotency, holds = exclusive ~= '' and exclusive,
  })
  local owner = run.exclusiveKey and redis.call('GET', run.exclusiveKey)
  if owner and load(owner) then return {'in use', owner} end
  local complete = last > firstEntry and ARGV[last - 1] == 'completed'
  local unfinished = key.unfinished .. run.tenant
  local refusal = not complete and admit(unfinished)
  if refusal then return refusal end

  setWithTTL(run.spec, spec)
  -- finish deletes the empty job id of a run that is complete.
  local jobId = complete and '' or redis.call('XADD', key.jobs, 'MAXLEN', '~', setting.maxLenText, '*', 'id', id, 'kind', kind)
  redis.call('HSET', run.state, 'id', id, 'kind', kind, 'tenant', tenant, 'template', template,
    'status', 'Pending', 'attempts', '0', 'lastProgressAt', now, 'format', setting.formatText, 'jobId', jobId,
    unpack(ARGV, firstField, firstEntry - 1))
  if idempotency then
    setWithTTL(key.idempotency .. idempotency, id .. ' ' .. fingerprint)
    redis.call('HSET', run.state, 'idempotency', idempotency)
  end
  if run.exclusiveKey then setWithTTL(run.exclusiveKey, id) end

  index(run, '')
  for i = firstEntry, last - (complete and 2 or 0), 2 do appendEntry(run, ARGV[i + 1], ARGV[i]) end
  if complete then
    finish(run, 'Completed', ARGV[last], '')
    return {'ok', view(run, setting.stateTTL > 0 and expiryMs)}
  end

  bufferWrite('SADD', unfinished, id)
  bufferWrite('ZADD', key.queued, ARGV[1], id)
  index(run, 'Pending')
  expireKey(run.state, unfinishedTTL)
  if last > firstEntry then expireKey(run.log, unfinishedTTL) end
  bufferWrite('ZADD', key.deadlines, deadlineMs, timerMember(run))
  return {'ok', expiresAt(run, deadlineMs)}
end)

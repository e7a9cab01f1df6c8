-- Admits a run and puts its job on the stream. A run that arrives with its log
-- complete is only stored.
local id, kind, tenant, template, spec, idempotencyHash, fingerprint, fieldCount = unpack(ARGV, 3, 10)
local firstField = 11
local firstEntry = firstField + tonumber(fieldCount) -- then entries, each after its type

-- Repeats are recognised before admission: the first call may have filled the queue.
local run = load(id)
if run then return {'ok', view(run)} end

local idempotency = idempotencyHash ~= '' and escape(tenant) .. ':' .. idempotencyHash
if idempotency then
  local firstId, firstFingerprint = string.match(redis.call('GET', key.idempotency .. idempotency) or '', '^(%S+) (.*)$')
  run = firstId and load(firstId)
  if run and firstFingerprint ~= fingerprint then return {'key reused'} end
  if run then return {'ok', view(run)} end
end

local complete = #ARGV > firstEntry and ARGV[#ARGV - 1] == 'completed'
local unfinished = key.unfinished .. escape(tenant)
-- MAXLEN would trim running and waiting jobs alike, so it is never reached.
-- Parked runs count because they come back, and the job of a run that expired
-- counts until a worker drops it.
if not complete then
  if math.max(redis.call('ZCARD', key.deadlines), redis.call('XLEN', key.jobs)) >= setting.maxLen then return {'queue full'} end
  if setting.tenantMax > 0 and redis.call('SCARD', unfinished) >= setting.tenantMax then return {'tenant full'} end
end

redis.call('SET', key.spec .. id, spec)
redis.call('HSET', key.state .. id, 'id', id, 'kind', kind, 'tenant', tenant, 'template', template,
  'status', 'Pending', 'attempts', 0, 'lastProgressAt', now, 'format', setting.format,
  unpack(ARGV, firstField, firstEntry - 1))
if idempotency then
  redis.call('SET', key.idempotency .. idempotency, id .. ' ' .. fingerprint)
  redis.call('HSET', key.state .. id, 'idempotency', idempotency)
end

run = load(id)
index(run, '')
for i = firstEntry, #ARGV - (complete and 2 or 0), 2 do write(run, ARGV[i + 1], ARGV[i]) end
if complete then
  finish(run, 'Completed', ARGV[#ARGV], '')
  return {'ok', view(run)}
end

redis.call('HSET', run.state, 'jobId', redis.call('XADD', key.jobs, 'MAXLEN', '~', setting.maxLen, '*', 'id', id, 'kind', kind))
redis.call('SADD', unfinished, id)
redis.call('ZADD', key.queued, nowMs, id)
index(run, 'Pending')
touch(run)
return {'ok', view(run)}

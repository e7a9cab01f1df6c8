-- Shared by every script. The store puts two tables ahead of it: key, with the
-- names from keys.go, and setting. Each script is one transition, and is safe
-- to run twice, because the client repeats a call whose reply was lost.
--
-- A full Redis refuses a script only if its first write would add data. Scripts
-- that take on new work start with such a write; those that store paid work or
-- end a run start with one that adds nothing.

local nowMs, now = tonumber(ARGV[1]), ARGV[2]

-- Redis is slow to turn a Lua number into an argument, so these are text.
local deadlineMs, expiryMs = string.format('%d', nowMs + setting.maxWait), string.format('%d', nowMs + setting.stateTTL)
local unfinishedTTL, finishedTTL = string.format('%d', setting.maxWait + setting.stateTTL), string.format('%d', setting.stateTTL)

local function isFinished(status)
  return status == 'Completed' or status == 'Failed' or status == 'Cancelled'
end

-- escape encodes a name so that it cannot be mistaken for other parts of a key.
local escaped = {}
local function escape(name)
  escaped[name] = escaped[name] or string.gsub(name, '[^A-Za-z0-9._@-]', function(c)
    return string.format('%%%02X', string.byte(c))
  end)
  return escaped[name]
end

-- withKeys adds a run's key names to the fields of its hash, and converts those fields.
local function withKeys(id, run)
  run.id, run.state, run.log, run.spec = id, key.state .. id, key.log .. id, key.spec .. id
  run.tenant, run.template = escape(run.tenant), escape(run.template)
  run.attempts, run.format = tonumber(run.attempts), tonumber(run.format)
  run.exclusiveKey = run.holds and key.exclusive .. run.tenant .. ':' .. escape(string.lower(run.holds))
  return run
end

-- load returns what transitions need to know of a run, or nil.
local function load(id)
  local f = redis.call('HMGET', key.state .. id,
    'status', 'kind', 'tenant', 'template', 'jobId', 'token', 'idempotency', 'attempts', 'format', 'worker', 'holds', 'need')
  if not f[1] then return nil end
  return withKeys(id, {
    status = f[1], kind = f[2], tenant = f[3], template = f[4], jobId = f[5],
    token = f[6], idempotency = f[7], attempts = f[8], format = f[9], worker = f[10], holds = f[11], need = f[12],
  })
end

-- timerMember is how a run appears in the sorted sets of deadlines and expiries. It has enough
-- to clean the indexes after the run's own keys are gone.
local function timerMember(run)
  return run.id .. ' ' .. run.kind .. ' ' .. run.tenant .. ' ' .. run.template
end

local function parseTimerMember(text)
  local id, kind, tenant, template = string.match(text, '^(%S+) (%S+) (%S+) (%S*)$')
  return {id = id, kind = kind, tenant = tenant, template = template}
end

local function indexKey(kind, tenant, template, status)
  local name = key.index .. kind .. ':' .. tenant
  if template ~= '' then name = name .. ':template:' .. template end
  if status ~= '' then name = name .. ':status:' .. status end
  return name
end

-- indexes names the two indexes of a run for a status: its tenant's and its
-- template's. An empty status is the unfiltered pair. The runs of a batch are
-- mostly alike, so the last names are kept.
local lastIndexes = {}
local function indexes(run, status)
  local last = lastIndexes[status]
  if not last or last.kind ~= run.kind or last.tenant ~= run.tenant or last.template ~= run.template then
    last = {
      indexKey(run.kind, run.tenant, '', status), indexKey(run.kind, run.tenant, run.template, status),
      kind = run.kind, tenant = run.tenant, template = run.template,
    }
    lastIndexes[status] = last
  end
  return last[1], last[2]
end

-- Ids sort by time, so every score is 0.
local function index(run, status)
  local byTenant, byTemplate = indexes(run, status)
  bufferWrite('ZADD', byTenant, '0', run.id)
  bufferWrite('ZADD', byTemplate, '0', run.id)
end

local function unindex(run, status)
  local byTenant, byTemplate = indexes(run, status)
  bufferWrite('ZREM', byTenant, run.id)
  bufferWrite('ZREM', byTemplate, run.id)
end

-- setStatus also sets any other fields that it is given, as names and values.
local function setStatus(run, status, ...)
  redis.call('HSET', run.state, 'status', status, ...)
  if run.status == status then return end
  unindex(run, run.status)
  index(run, status)
  if status == 'Pending' then bufferWrite('ZADD', key.queued, ARGV[1], run.id) end
  if run.status == 'Pending' then bufferWrite('ZREM', key.queued, run.id) end
  run.status = status
end

local function expireKey(name, ttl)
  if setting.stateTTL == 0 then redis.call('PERSIST', name) else redis.call('PEXPIRE', name, ttl) end
end

local function expire(run, ttl)
  expireKey(run.state, ttl)
  expireKey(run.spec, ttl)
  expireKey(run.log, ttl)
  if run.idempotency then expireKey(key.idempotency .. run.idempotency, ttl) end
  if run.exclusiveKey then expireKey(run.exclusiveKey, ttl) end
end

-- extendDeadline gives an unfinished run a full MAX_WAIT from now, and extends its keys' TTL.
local function extendDeadline(run)
  expire(run, unfinishedTTL)
  bufferWrite('ZADD', key.deadlines, deadlineMs, timerMember(run))
end

-- hasId checks an entry's id, which is its first field, without decoding the JSON.
local function hasId(entry, id)
  local start = '{"id":"' .. id .. '"'
  return entry and string.sub(entry, 1, #start) == start
end

-- appendEntry appends an entry and tells the API nodes. Its caller sets lastProgressAt.
local function appendEntry(run, entry, entryType)
  local position = redis.call('RPUSH', run.log, entry) - 1
  redis.call('XADD', key.events, 'MAXLEN', '~', setting.maxLenText, '*',
    'id', run.id, 'type', entryType, 'position', string.format('%d', position))
end

-- revoke takes the run from its worker, whose writes are refused from now on.
-- It also deletes any other fields that it is given.
local function revoke(run, ...)
  redis.call('HDEL', run.state, 'token', 'waitingOn', 'queuedAtMs', ...)
end

-- requeue makes a claimed run Pending again, and gives back its attempt. With keepWait it keeps its
-- first queueing time, or a run that is taken and handed back again and again would never show in the
-- backlog and never time out.
local function requeue(run, keepWait)
  local queuedAtMs = tonumber(redis.call('HGET', run.state, 'queuedAtMs') or nowMs)
  revoke(run, 'worker')
  setStatus(run, 'Pending', 'attempts', math.max(0, run.attempts - 1))
  extendDeadline(run)
  if keepWait then
    redis.call('ZADD', key.queued, queuedAtMs, run.id)
    redis.call('ZADD', key.deadlines, queuedAtMs + setting.maxWait, timerMember(run))
  end
end

-- leaveLine takes a run out of the line that it was set aside in, if there is one.
local function leaveLine(run)
  if not run.need then return end
  redis.call('ZREM', key.line .. run.need, run.id .. ' ' .. (run.jobId or ''))
  if redis.call('EXISTS', key.line .. run.need) == 0 then redis.call('HDEL', key.lines, run.need) end
  redis.call('HDEL', run.state, 'need')
end

local function dequeue(run, ...)
  leaveLine(run)
  revoke(run, 'jobId', ...)
  if run.jobId then dropJob(run.jobId) end
end

local function finish(run, status, entry, lastError)
  dequeue(run)
  appendEntry(run, entry, string.lower(status))
  setStatus(run, status, 'lastProgressAt', now, 'completedAt', now)
  if lastError ~= '' then redis.call('HSET', run.state, 'lastError', lastError) end
  local text = timerMember(run)
  bufferWrite('ZREM', key.deadlines, text)
  bufferWrite('SREM', key.unfinished .. run.tenant, run.id)
  if run.exclusiveKey then redis.call('DEL', run.exclusiveKey) end
  expire(run, finishedTTL)
  if setting.stateTTL > 0 then bufferWrite('ZADD', key.expiries, expiryMs, text) end
end

-- A signal only makes workers react sooner, so a refusal by an ACL must not fail the script.
local function signal(text)
  redis.pcall('PUBLISH', key.signals, text)
end

local function owns(consumer, jobId)
  local pending = redis.call('XPENDING', key.jobs, setting.group, jobId, jobId, '1')
  return pending and pending[1] and pending[1][2] == consumer
end

-- removeExpired removes a run whose keys are gone from everything that lists it.
local function removeExpired(text)
  local run = parseTimerMember(text)
  redis.call('ZREM', key.expiries, text)
  redis.call('ZREM', key.deadlines, text)
  redis.call('ZREM', key.queued, run.id)
  redis.call('SREM', key.unfinished .. run.tenant, run.id)
  redis.call('DEL', key.state .. run.id, key.log .. run.id, key.spec .. run.id)
  for _, status in ipairs({'', 'Pending', 'Running', 'AwaitingApproval', 'Completed', 'Failed', 'Cancelled'}) do
    unindex(run, status)
  end
end

-- due returns the members whose time has come, few enough not to stall Redis.
local function due(set, skip)
  return redis.call('ZRANGEBYSCORE', set, '-inf', nowMs, 'LIMIT', skip, setting.sweepBatch)
end

-- expiresAt is when a run's keys expire, or 0 if they are kept. It does not use PTTL, because
-- the embedded server's answer drifts between calls. A caller that has just set the deadline
-- or the expiry passes it as at.
local function expiresAt(run, at)
  if isFinished(run.status) then return tonumber(at or redis.call('ZSCORE', key.expiries, timerMember(run)) or 0) end
  if setting.stateTTL == 0 then return 0 end
  -- A run with no deadline yet was admitted earlier in this batch.
  return tonumber(at or redis.call('ZSCORE', key.deadlines, timerMember(run)) or deadlineMs) + setting.stateTTL
end

-- view is a run as readers see it: its hash, when it expires, and the entry
-- that ended or parked it.
local function view(run, at)
  local last = (isFinished(run.status) or run.status == 'AwaitingApproval') and redis.call('LINDEX', run.log, -1)
  return {redis.call('HGETALL', run.state), expiresAt(run, at), last or ''}
end

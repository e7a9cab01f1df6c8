-- A run's own keys. Its log outranks its hash, and all else about it follows from its hash.
local format1 = {} -- filled in by format1.lua

local endings = {completed = 'Completed', failed = 'Failed', cancelled = 'Cancelled'}
local isFinished = {Completed = true, Failed = true, Cancelled = true}

-- escape encodes a name so that it cannot be mistaken for other parts of a key.
local escaped = {}
local function escape(name)
  escaped[name] = escaped[name] or string.gsub(name, '[^A-Za-z0-9._@-]', function(c)
    return string.format('%%%02X', string.byte(c))
  end)
  return escaped[name]
end

-- asRun turns the fields of a run's hash into what the scripts work with.
local function asRun(id, run)
  run.id, run.state, run.log, run.spec = id, key.state .. id, key.log .. id, key.spec .. id
  run.tenant, run.template = escape(run.tenant), escape(run.template)
  run.format, run.attempts = tonumber(run.format), tonumber(run.attempts)
  run.holdsKey = run.holds and key.exclusive .. run.tenant .. ':' .. escape(string.lower(run.holds))
  -- How it appears in its tenant's queue, and in the sets of all tenants. That is enough to take it
  -- out of every list after its own keys are gone.
  run.queueMember = id .. ' ' .. run.kind .. ' ' .. run.template
  run.member = id .. ' ' .. run.kind .. ' ' .. run.tenant .. ' ' .. run.template
  if run.format == 1 then format1.complete(run) end
  run.maxWaitMs, run.ttlMs, run.deadlineMs = tonumber(run.maxWaitMs), tonumber(run.ttlMs), tonumber(run.deadlineMs)
  return run
end

local function idOf(member) return string.match(member, '^%S+') end

-- fromMember is what is known of a run whose keys are gone. A status may follow the member.
local function fromMember(member)
  local id, kind, tenant, template, status = string.match(member, '^(%S+) (%S+) (%S+) (%S*) ?(%S*)$')
  return {
    id = id, kind = kind, tenant = tenant, template = template, status = status,
    member = member, queueMember = id .. ' ' .. kind .. ' ' .. template,
  }
end

-- load returns what transitions need to know of a run, or nil.
local function load(id)
  local f = redis.call('HMGET', key.state .. id, 'status', 'kind', 'tenant', 'template', 'format', 'jobId', 'token', 'attempts',
    'bytes', 'maxWaitMs', 'ttlMs', 'deadlineMs', 'idempotency', 'holds', 'need', 'waitingOn', 'priority')
  return f[1] and asRun(id, {
    status = f[1], kind = f[2], tenant = f[3], template = f[4], format = f[5], jobId = f[6], token = f[7], attempts = f[8],
    bytes = f[9], maxWaitMs = f[10], ttlMs = f[11], deadlineMs = f[12], idempotency = f[13], holds = f[14], need = f[15],
    waitingOn = f[16], priority = f[17],
  })
end

-- loadWhole also returns the whole hash, as names and values.
local function loadWhole(id)
  local hash, run = redis.call('HGETALL', key.state .. id), {}
  for i = 1, #hash, 2 do run[hash[i]] = hash[i + 1] end
  return run.status and asRun(id, run), hash
end

-- expiresAt is when a run's keys expire, or 0 if they are kept. The deadline of a finished run is
-- when it finished.
local function expiresAt(run) return run.ttlMs > 0 and run.deadlineMs + run.ttlMs or 0 end

local function expire(run, name)
  if run.ttlMs > 0 then redis.call('PEXPIRE', name, text(expiresAt(run) - nowMs())) end
end

local function expireAll(run)
  if run.ttlMs == 0 then return end
  local left = text(expiresAt(run) - nowMs())
  redis.call('PEXPIRE', run.spec, left)
  redis.call('PEXPIRE', run.log, left)
  if run.idempotency then redis.call('PEXPIRE', key.idempotency .. run.idempotency, left) end
  if run.holdsKey and not isFinished[run.status] then redis.call('PEXPIRE', run.holdsKey, left) end
  redis.call('PEXPIRE', run.state, left)
end

-- setDeadline says when an unfinished run will have waited too long.
local function setDeadline(run, deadlineMs)
  run.deadlineMs = deadlineMs
  redis.call('HSET', run.state, 'deadlineMs', text(deadlineMs))
  buffer('ZADD', key.deadlines, text(deadlineMs), run.member)
  expireAll(run)
end

-- keepAlive moves the deadline of a run that a worker has. To save writes, it waits until the run has
-- used a hundredth of its time.
local function keepAlive(run)
  if run.deadlineMs - nowMs() <= run.maxWaitMs * 0.99 then setDeadline(run, nowMs() + run.maxWaitMs) end
end

-- An entry's id and type are its first fields, so they are read without decoding it.
local function headOf(entry) return string.match(entry or '', '^{"id":"([^"]*)","type":"([^"]*)"') end

-- announce tells the API nodes of an entry.
local function announce(run, entryType, position)
  redis.call('XADD', key.events, 'MAXLEN', '~', setting.maxEvents, '*', 'id', run.id, 'type', entryType, 'position', position)
end

local function appendEntry(run, entry)
  local _, entryType = headOf(entry)
  announce(run, entryType, text(redis.call('RPUSH', run.log, entry) - 1))
end

-- A signal only makes workers react sooner, so a refusal by an ACL must not fail the script.
local function signal(message) redis.pcall('PUBLISH', key.signals, message) end


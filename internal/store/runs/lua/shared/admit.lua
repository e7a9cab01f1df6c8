-- Admission. What is in use is read once for a batch, and then counted up.
local used = {}

local function usedBy(tenant)
  used[tenant] = used[tenant] or {
    -- The stream must never reach MAXLEN, which would trim running and waiting jobs alike. Parked runs
    -- count because they come back, and the job of a run that expired counts until a sweep drops it.
    runs = tenant == '*' and math.max(redis.call('ZCARD', key.deadlines), redis.call('XLEN', key.jobs)) or redis.call('ZCARD', queueKey(tenant)),
    bytes = tonumber(redis.call('HGET', key.bytes, tenant) or 0),
  }
  return used[tenant]
end

-- A quarter of each cap is divided into reserves, one for each configured tenant.
local function reserveOf(cap)
  if setting.tenants < 2 or setting.tenants > cap then return 0 end
  return math.max(1, math.floor(cap / 4 / setting.tenants))
end

-- withinShared says whether a total leaves the reserves of all the other tenants.
local function withinShared(cap, total) return total <= cap - reserveOf(cap) * (setting.tenants - 1) end

-- refusalOf says why there is no place for a run, if there is none. Memory is how full Redis is.
local function refusalOf(run, maxBytes, memory)
  local all, own = usedBy('*'), usedBy(run.tenant)
  local reservedRun = own.runs < reserveOf(setting.maxLen) and all.runs < setting.maxLen
  if not reservedRun and not withinShared(setting.maxLen, all.runs + 1) then return 'queue full' end
  if setting.tenantMax > 0 and own.runs >= setting.tenantMax then return 'tenant full' end
  if own.bytes + run.bytes <= reserveOf(maxBytes) then return end
  -- A run that is larger than the cap is admitted to an empty queue, or it never could be.
  if memory == 'tight' or maxBytes > 0 and all.bytes > 0 and not withinShared(maxBytes, all.bytes + run.bytes) then return 'no room' end
end

local function admit(run)
  for _, counts in ipairs({usedBy('*'), usedBy(run.tenant)}) do
    counts.runs, counts.bytes = counts.runs + 1, counts.bytes + run.bytes
  end
  countBytes(run.tenant, run.bytes)
end


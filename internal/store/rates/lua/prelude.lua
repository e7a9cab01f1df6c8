-- Shared by every script. Each is safe to run twice, because the client repeats a
-- call whose reply was lost.
local sent = KEYS[1]    -- the requests of the last minute, scored by when they went
local counts = KEYS[2]  -- the tokens of each of them, and their 'total'
local waiting = KEYS[3] -- each worker's next request, as "SINCE EXPIRY TOKENS"
local request, minute = ARGV[1], tonumber(ARGV[2])

local time = redis.call('TIME')
local micros = tonumber(time[1]) * 1000000 + tonumber(time[2])
local now = math.floor(micros / 1000)

local function whole(n) return string.format('%.0f', n) end

local function counted(field) return tonumber(redis.call('HGET', counts, field) or 0) end

local function setTokens(tokens)
  redis.call('HSET', counts, 'total', whole(counted('total') - counted(request) + tokens), request, whole(tokens))
end

-- record counts the request as sent now.
local function record(tokens)
  redis.call('ZADD', sent, whole(now), request)
  setTokens(tokens)
  redis.call('PEXPIRE', sent, whole(2 * minute))
  redis.call('PEXPIRE', counts, whole(2 * minute))
end

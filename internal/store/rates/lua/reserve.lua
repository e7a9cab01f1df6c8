-- Counts a request and returns 1 if the minute has room for it. Otherwise it keeps
-- the request's place in the line, and returns 0. A limit of 0 is no limit.
local tokens, maxRequests, maxTokens, lease = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])

-- One call forgets a bounded number. Any that are left only delay the request.
local old = redis.call('ZRANGEBYSCORE', sent, '-inf', '(' .. whole(now - minute), 'LIMIT', 0, 500)
if #old > 0 then
  local total = counted('total')
  for _, count in ipairs(redis.call('HMGET', counts, unpack(old))) do total = total - tonumber(count or 0) end
  redis.call('ZREM', sent, unpack(old))
  redis.call('HDEL', counts, unpack(old))
  redis.call('HSET', counts, 'total', whole(total))
end

if redis.call('ZSCORE', sent, request) then
  record(tokens)
  return 1
end

local place = redis.call('HGET', waiting, request)
local since = place and tonumber(string.match(place, '^%d+')) or micros

-- Room is kept for the requests that came earlier, so that small ones cannot starve a
-- large one. One that is larger than the limit needs the whole minute.
local needRequests = redis.call('ZCARD', sent) + 1
local needTokens = counted('total') + math.min(tokens, maxTokens)
local line = redis.call('HGETALL', waiting)
for i = 1, #line, 2 do
  local otherSince, expiry, otherTokens = string.match(line[i + 1], '^(%d+) (%d+) (%d+)$')
  if tonumber(expiry) < now then
    redis.call('HDEL', waiting, line[i])
  elseif tonumber(otherSince) < since then
    needRequests = needRequests + 1
    needTokens = needTokens + math.min(tonumber(otherTokens), maxTokens)
  end
end

if maxRequests > 0 and needRequests > maxRequests or maxTokens > 0 and needTokens > maxTokens then
  redis.call('HSET', waiting, request, whole(since) .. ' ' .. whole(now + lease) .. ' ' .. whole(tokens))
  redis.call('PEXPIRE', waiting, whole(lease))
  return 0
end
redis.call('HDEL', waiting, request)
record(tokens)
return 1

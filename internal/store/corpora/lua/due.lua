-- Returns a batch of garbage: for each version its corpus, its id and whether the corpus is
-- gone. Each is marked as retired, so that a slow upload cannot publish what is being removed,
-- and is postponed, so that other sweepers skip it.
local garbage = key.garbage .. ARGV[2]

local reply = {'ok'}
for _, text in ipairs(redis.call('ZRANGEBYSCORE', garbage, '-inf', nowMs, 'LIMIT', 0, setting.sweepBatch)) do
  local id, version = string.match(text, '^%S+ (%S+) (%S*)$')
  redis.call('ZREM', garbage, text)
  redis.call('ZADD', garbage, nowMs + setting.sweepAgainMs, garbageMember('retired', id, version))
  reply[#reply + 1] = id
  reply[#reply + 1] = version
  reply[#reply + 1] = redis.call('EXISTS', key.corpus .. id) == 0 and 'orphaned' or ''
end
return reply

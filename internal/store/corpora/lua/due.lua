-- Hands out a batch of garbage: for each, its corpus, its version and whether the
-- corpus is gone. Each is retired, so that a slow upload cannot publish what is
-- being removed, and put off, so that other sweepers pass it by.
local garbage = key.garbage .. ARGV[2]

local reply = {'ok'}
for _, text in ipairs(redis.call('ZRANGEBYSCORE', garbage, '-inf', nowMs, 'LIMIT', 0, setting.sweepBatch)) do
  local id, version = string.match(text, '^%S+ (%S+) (%S*)$')
  redis.call('ZREM', garbage, text)
  redis.call('ZADD', garbage, nowMs + setting.sweepAgainMs, note('retired', id, version))
  reply[#reply + 1] = id
  reply[#reply + 1] = version
  reply[#reply + 1] = redis.call('EXISTS', key.corpus .. id) == 0 and 'orphaned' or ''
end
return reply

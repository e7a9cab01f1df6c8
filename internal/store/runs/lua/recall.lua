-- Delivers jobs from a line to a worker. If the reply is lost, they are reclaimed like any others.
local need, consumer, count, upTo, draw = unpack(ARGV, 3, 7)
local line = key.line .. need

local members = redis.call('ZRANGEBYSCORE', line, '-inf', upTo, 'LIMIT', '0', count)
if #members == 0 and draw ~= '' then
  -- A probe is drawn by lot, so that one request which always fails cannot keep the line waiting.
  local at = math.floor(tonumber(draw) * redis.call('ZCARD', line))
  members = redis.call('ZRANGE', line, at, at)
end
for _, member in ipairs(members) do
  redis.call('XCLAIM', key.jobs, setting.group, consumer, '0', string.match(member, '%S+$'), 'FORCE', 'JUSTID')
  redis.call('ZREM', line, member)
end
if redis.call('EXISTS', line) == 0 then redis.call('HDEL', key.lines, need) end
return {'ok', members}

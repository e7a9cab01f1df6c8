-- Stores a run's summary, so that it expires no later than the run. An unfinished run's own time to
-- live is cut to its retention when it finishes, so the summary never gets more than that.
local summary, state, value = KEYS[1], KEYS[2], ARGV[1]
local gone, forEver = -2, -1

local left = redis.call('PTTL', state)
if left == forEver then
  redis.call('SET', summary, value)
elseif left ~= gone then
  local retention = tonumber(redis.call('HGET', state, 'ttlMs') or ARGV[2])
  redis.call('SET', summary, value, 'PX', string.format('%d', math.max(1, math.min(left, retention))))
end
return 1

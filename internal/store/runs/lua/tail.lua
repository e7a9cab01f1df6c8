-- Reads a log from a position, provided that the entry before it is the one
-- that the reader has. After a lossy failover it may not be.
local id, from, previousId = ARGV[3], tonumber(ARGV[4]), ARGV[5]

if redis.call('EXISTS', key.state .. id) == 0 then return {'not found'} end
if from > 0 and not hasId(redis.call('LINDEX', key.log .. id, from - 1), previousId) then return {'diverged'} end
return {'ok', redis.call('LRANGE', key.log .. id, from, -1)}

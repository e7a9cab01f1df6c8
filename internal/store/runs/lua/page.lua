-- Reads part of a log, and the length of the whole.
local log = key.log .. ARGV[3]
return {'ok', redis.call('LRANGE', log, ARGV[4], ARGV[5]), redis.call('LLEN', log)}

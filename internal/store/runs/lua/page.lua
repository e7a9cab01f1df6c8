-- Reads part of a log, and the length of the whole.
local id, from, to = unpack(ARGV, first, last)
return {'ok', redis.call('LRANGE', key.log .. id, from, to), redis.call('LLEN', key.log .. id)}

-- Reads the memory figures of the server that has this installation's keys. Some servers refuse to say.
local info = redis.pcall('INFO', 'memory')
return {'ok', type(info) == 'string' and info or ''}

-- Creates the consumer group, unless it exists. It starts at 0, because at $ the jobs that wait would
-- wake nobody.
allowWhenFull()
local reply = redis.pcall('XGROUP', 'CREATE', key.jobs, setting.group, '0', 'MKSTREAM')
if type(reply) == 'table' and reply.err and not string.find(reply.err, 'BUSYGROUP') then error(reply) end
return {'ok'}

-- Shows what holds a run up, or that nothing does.
local id, token, waitingOn = unpack(ARGV, 3, 5)

local state = key.state .. id
if redis.call('HGET', state, 'token') ~= token then return {'fenced'} end
if waitingOn == '' then redis.call('HDEL', state, 'waitingOn') else redis.call('HSET', state, 'waitingOn', waitingOn) end
return {'ok'}

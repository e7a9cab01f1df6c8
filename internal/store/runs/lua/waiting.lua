-- Records what a run is waiting for, or clears that.
local id, token, waitingOn = unpack(ARGV, first, last)

allowWhenFull()
local state = key.state .. id
if redis.call('HGET', state, 'token') ~= token then return {'fenced'} end
if waitingOn == '' then redis.call('HDEL', state, 'waitingOn') else redis.call('HSET', state, 'waitingOn', waitingOn) end
return {'ok'}

-- Forgets garbage that has been removed from its store.
local store, id, version = unpack(ARGV, 2)

redis.call('ZREM', key.garbage .. store, garbageMember('staged', id, version), garbageMember('retired', id, version))
return {'ok'}

-- Forgets garbage that has been removed from its store.
local store, id, version = unpack(ARGV, 2)

redis.call('ZREM', key.garbage .. store, note('staged', id, version), note('retired', id, version))
return {'ok'}

-- Makes an empty corpus, unless its name is taken.
local tenant, id, foldedName, name, description, createdAt, store = unpack(ARGV, 2)

local owner = redis.call('HGET', key.corpora .. tenant, foldedName)
if owner then return {owner == id and 'ok' or 'taken'} end

redis.call('HSET', key.corpora .. tenant, foldedName, id)
redis.call('HSET', key.corpus .. id, 'format', setting.format, 'id', id, 'tenant', tenant,
  'name', name, 'foldedName', foldedName, 'description', description, 'createdAt', createdAt, 'vectorStore', store,
  'revision', 0, 'documentCount', 0, 'chunkCount', 0, 'lastChange', 'created')
return {'ok'}

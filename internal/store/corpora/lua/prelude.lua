-- Shared by every script. The catalog puts two tables ahead of it: key, with the
-- names from keys.go, and setting. Each script is safe to run twice, because the
-- client repeats a call whose reply was lost.
--
-- A full Redis refuses a script only if its first write would add data, so those
-- that make room start with a removal.

local nowMs = tonumber(ARGV[1])

-- open returns a tenant's corpus, or nil and the reason.
local function open(tenant, id)
  local f = redis.call('HMGET', key.corpus .. id, 'tenant', 'format', 'vectorStore', 'foldedName', 'lastChange')
  if f[1] ~= tenant then return nil, 'no corpus' end
  if tonumber(f[2]) > setting.format then return nil, 'too new' end
  return {
    id = id, foldedName = f[4], lastChange = f[5],
    hash = key.corpus .. id, documents = key.documents .. id, versions = key.versions .. id,
    garbage = key.garbage .. f[3],
  }
end

-- live returns a document's version and number of chunks, or nil and 0. A
-- listing is those two and the title, separated by spaces.
local function live(corpus, document)
  local listing = redis.call('HGET', corpus.versions, document)
  if not listing then return nil, 0 end
  local version, chunks = string.match(listing, '^(%S+) (%d+) ')
  return version, tonumber(chunks)
end

-- garbageMember is how a version appears in the garbage set. Its state is 'staged' while it
-- may yet be published, and 'retired' once it never can be.
local function garbageMember(state, id, version)
  return state .. ' ' .. id .. ' ' .. version
end

-- recordChange is called after each change of documents. A failover can make a revision
-- repeat, so lastChange is what tells a reader that its copy is current.
local function recordChange(corpus, change, addedChunks)
  redis.call('HINCRBY', corpus.hash, 'revision', 1)
  redis.call('HINCRBY', corpus.hash, 'chunkCount', addedChunks)
  redis.call('HSET', corpus.hash, 'lastChange', change, 'documentCount', redis.call('HLEN', corpus.versions))
end

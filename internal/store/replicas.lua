-- Returns how many replicas a write must reach, and how many are in step with this server.
-- The reply is empty if the server has no replication, or will not say.
--
-- A primary that is being replaced still takes writes, and its only sign is that a replica has
-- left. So the number is remembered, and falls only when a replica has been missing for the whole
-- grace. It is kept in Redis so that a process that has just started knows it too.
local record, graceMs = KEYS[1], tonumber(ARGV[1])

local info = redis.pcall('INFO', 'replication')
if type(info) ~= 'string' then return {} end
local knownId, known, knownSince = unpack(redis.call('HMGET', record, 'primary', 'expected', 'missingSince'))
local replicating = string.find(info, 'repl_backlog_active:1', 1, true)
if not replicating and not known then return {} end

-- A replica reports its offset every second. One that is still loading has reported none. Redis
-- works out the lag from two clocks, so at the start of a second it can be -1.
local present = 0
for offset, lag in string.gmatch(info, 'state=online,offset=(%d+),lag=(%-?%d+)') do
  if offset ~= '0' and tonumber(lag) <= 2 then present = present + 1 end
end

-- A replica that was promoted has a new id, and keeps its former one as the second. It does not
-- wait for the old primary's replicas. A primary that only restarted waits for its own.
local id = string.match(info, 'master_replid:(%x+)')
local promoted = id ~= knownId and string.find(info, 'master_replid2:0*[1-9a-f]')

local expected, missingSince = present, ''
if known and tonumber(known) > present and not promoted then
  local time = redis.call('TIME')
  local now = tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
  local since = tonumber(knownSince) or now
  if now - since < graceMs then expected, missingSince = tonumber(known), string.format('%.0f', since) end
end

redis.call('HDEL', record, 'missingSince') -- a first write that adds no data, so a full Redis runs the script
redis.call('HSET', record, 'primary', id, 'expected', expected, 'missingSince', missingSince)
if replicating then redis.call('PEXPIRE', record, '3600000') end
return {expected, present}

-- Counts the bytes of the unfinished runs again, since a cut transition can leave a count off. The
-- sum is exact for a tenant with few runs. One with many is counted when it next has few.
allowWhenFull()
local counts, total, work = redis.call('HGETALL', key.bytes), 0, 0
for i = 1, #counts, 2 do
  local tenant, bytes = counts[i], tonumber(counts[i + 1])
  local runs = tenant ~= '*' and redis.call('ZCARD', queueKey(tenant))
  if runs and (runs == 0 or work + runs <= 10 * setting.batch) then
    work, bytes = work + runs, 0
    for _, member in ipairs(redis.call('ZRANGE', queueKey(tenant), '0', '-1')) do
      bytes = bytes + (redis.call('HGET', key.state .. idOf(member), 'bytes') or 0)
    end
    if bytes > 0 then redis.call('HSET', key.bytes, tenant, text(bytes)) else redis.call('HDEL', key.bytes, tenant) end
  end
  if runs then total = total + bytes end
end
if total > 0 then redis.call('HSET', key.bytes, '*', text(total)) else redis.call('DEL', key.bytes) end
return {'ok'}

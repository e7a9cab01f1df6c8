-- Returns each line: its need, its cause, its length, and how many of its runs are overdue.
local lines, causes = {}, redis.call('HGETALL', key.lines)
for i = 1, #causes, 2 do
  local line = key.line .. causes[i]
  lines[#lines + 1] = {causes[i], causes[i + 1], redis.call('ZCARD', line), redis.call('ZCOUNT', line, '-inf', ARGV[1])}
end
return {'ok', lines}

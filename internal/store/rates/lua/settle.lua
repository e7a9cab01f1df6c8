-- Corrects a request's tokens to those that it took.
local reserved, took = tonumber(ARGV[3]), tonumber(ARGV[4])

if tonumber(redis.call('ZSCORE', sent, request) or 0) >= now - minute then
  setTokens(took)
elseif took > reserved then
  -- The reply outlasted its minute, so what was not reserved counts against this one.
  record(took - reserved)
end
return 1

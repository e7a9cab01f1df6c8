-- Extends a worker's leases, and returns the tokens that were revoked.
local consumer = ARGV[3] -- then a run id and a token for each lease

local revoked = {}
for i = 4, #ARGV, 2 do
  local run, token = load(ARGV[i]), ARGV[i + 1]
  -- XCLAIM checks no owner, so without the token a stale worker would take the
  -- entry back. FORCE makes it pending again in a group that was recreated.
  if run and run.token == token then
    redis.call('XCLAIM', key.jobs, setting.group, consumer, 0, run.jobId, 'FORCE', 'JUSTID')
    extendDeadline(run)
  else
    revoked[#revoked + 1] = token
  end
end
return {'ok', revoked}

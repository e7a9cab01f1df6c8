-- Extends a worker's leases, and returns the tokens that were revoked.
local consumer = ARGV[first] -- then a run id and a token for each lease
allowWhenFull()

local revoked = {}
for i = first + 1, last, 2 do
  local run, token = load(ARGV[i]), ARGV[i + 1]
  -- XCLAIM checks no owner, so without the token a stale worker would take the job back.
  if run and run.token == token then
    startLease(consumer, run.jobId)
    keepAlive(run)
  else
    revoked[#revoked + 1] = token
  end
end
return {'ok', revoked}

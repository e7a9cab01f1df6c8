-- Reads one run for its tenant.
local id, tenant = unpack(ARGV, first, last)

local run, hash = load(id)
if not run or run.tenant ~= escape(tenant) then return {'not found'} end
return {'ok', view(run, hash)}

-- Reads one run for its tenant.
local id, tenant = unpack(ARGV, 3, 4)

local run = load(id)
if not run or run.tenant ~= escape(tenant) then return {'not found'} end
return {'ok', view(run)}

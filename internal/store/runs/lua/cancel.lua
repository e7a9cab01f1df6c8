-- Ends a run for its tenant. The signal only makes its worker notice sooner.
local id, tenant, entry = unpack(ARGV, 3, 5)

local run = load(id)
if not run or run.tenant ~= escape(tenant) then return {'not found'} end
if run.format > setting.format then return {'too new'} end
if run.status == 'Cancelled' then return {'ok'} end
if isFinished(run.status) then return {'finished'} end

finish(run, 'Cancelled', entry, '')
signal('cancelled ' .. id)
return {'ok'}

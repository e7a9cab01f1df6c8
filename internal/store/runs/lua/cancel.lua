-- Ends a run for its tenant. The signal only makes its worker notice sooner.
local id, tenant, entry = unpack(ARGV, first, last)
allowWhenFull()

local run = load(id)
if not run or run.tenant ~= escape(tenant) then return {'not found'} end
if run.format > setting.format then return {'too new'} end
mend(run)
flush()
if not isFinished[run.status] then
  appendEntry(run, entry)
  finish(run, 'Cancelled', '')
end
if run.status ~= 'Cancelled' then return {'finished'} end
signal('cancelled ' .. id)
return {'ok'}

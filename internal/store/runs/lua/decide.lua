-- Answers the gate at which a run is parked, and queues the run again. It needs
-- no admission, because a parked run never stopped counting against the cap.
local id, tenant, requestId, entry = unpack(ARGV, 3, 6)

local run = load(id)
if not run or run.tenant ~= escape(tenant) then return {'not found'} end
if run.format > setting.format then return {'too new'} end
if run.status ~= 'AwaitingApproval' or not hasId(redis.call('LINDEX', run.log, -1), requestId) then
  return {'not pending'}
end

appendEntry(run, entry, 'decision')
setStatus(run, 'Pending', 'lastProgressAt', now, 'jobId', redis.call('XADD', key.jobs, '*', 'id', id, 'kind', run.kind))
extendDeadline(run)
return {'ok'}

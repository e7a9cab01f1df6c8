-- Mends runs, each given as its id and the id of a job that names it, or as its member of the deadlines
-- and an empty text.
allowWhenFull()
for i = first, last, 2 do
  local run, jobId = load(idOf(ARGV[i]) or ''), ARGV[i + 1]
  if run then mend(run) elseif jobId == '' then forget(ARGV[i]) end
  if jobId ~= '' and (not run or run.format <= setting.format and (run.jobId ~= jobId or run.status == 'AwaitingApproval')) then
    dropJob(jobId)
  end
  flush()
end
return {'ok'}

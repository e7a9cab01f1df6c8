-- Lets one run of a script serve many calls. It comes before the prelude.
--
-- A batch is cheaper if many small writes become a few large ones. So in a batch,
-- the next three functions only collect their writes, and flush sends them. A call
-- must therefore not expect to read what the batch has written in this way.
local batching = false
local setWrites = {} -- by key: the command so far
local jobsToDrop = {} -- job ids
local jobsToRenew = {} -- by consumer: job ids

-- bufferWrite adds or removes one member of a set or sorted set. ZADD takes a score
-- and a member as a and b; the other commands take only a.
local function bufferWrite(command, name, a, b)
  if not batching then
    if b then redis.call(command, name, a, b) else redis.call(command, name, a) end
    return
  end
  local words = setWrites[name]
  if words and words[1] == command then
    local n = #words
    words[n + 1], words[n + 2] = a, b
    return
  end
  if words then redis.call(unpack(words)) end -- changes to one key keep their order
  setWrites[name] = {command, name, a, b}
end

-- dropJob takes a job off the stream.
local function dropJob(jobId)
  if batching then
    table.insert(jobsToDrop, jobId)
  else
    redis.call('XACK', key.jobs, setting.group, jobId)
    redis.call('XDEL', key.jobs, jobId)
  end
end

-- restartLease resets the idle time of a consumer's job. It works only in a batch.
local function restartLease(consumer, jobId)
  jobsToRenew[consumer] = jobsToRenew[consumer] or {}
  table.insert(jobsToRenew[consumer], jobId)
end

-- flush sends every buffered write, even after one fails, and returns the first error.
local function flush()
  local firstError
  local function send(...)
    local ok, problem = pcall(redis.call, ...)
    if not ok then firstError = firstError or problem end
  end
  for _, words in pairs(setWrites) do send(unpack(words)) end
  for consumer, words in pairs(jobsToRenew) do
    table.insert(words, 'JUSTID')
    send('XCLAIM', key.jobs, setting.group, consumer, '0', unpack(words))
  end
  if #jobsToDrop > 0 then
    send('XACK', key.jobs, setting.group, unpack(jobsToDrop))
    send('XDEL', key.jobs, unpack(jobsToDrop))
  end
  return firstError
end

-- runBatch runs a transition for every call in ARGV, where a call is a count and
-- that many arguments. The transition is given the positions of its first and last
-- argument, and returns a reply or only the reply's first word.
--
-- Redis rolls nothing back, so the buffers are flushed after an error too. That
-- completes the calls before the error, and the store then repeats each call alone.
local function runBatch(transition)
  batching = true
  local replies = {}
  local _, problem = pcall(function()
    local at = 3
    while ARGV[at] do
      local last = at + tonumber(ARGV[at])
      replies[#replies + 1] = transition(at + 1, last)
      at = last + 1
    end
  end)
  local flushProblem = flush()
  problem = problem or flushProblem
  if not problem then return replies end
  return {err = type(problem) == 'table' and problem.err or tostring(problem)}
end


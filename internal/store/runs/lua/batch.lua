-- Lets one script serve many calls. It goes ahead of the prelude.

-- held is, for each key, the command that will change it when the batch ends.
-- It is nil outside a batch.
local held

-- later changes one member of a set. In a batch, like changes to a
-- key are joined into one command, so a call must not read such a key and
-- expect to see what the batch has done to it.
local function later(command, name, a, b)
  if not held then
    if b then redis.call(command, name, a, b) else redis.call(command, name, a) end
    return
  end
  local words = held[name]
  if words and words[1] == command then
    local n = #words
    words[n + 1], words[n + 2] = a, b
    return
  end
  if words then redis.call(unpack(words)) end -- changes to one key keep their order
  held[name] = {command, name, a, b}
end

-- laterOnJobs is later for the commands that take a list of job ids, and may
-- run in any order. Each is a table of the words before the ids; its field
-- option is the word after them.
local function laterOnJobs(command, jobId)
  local words = held and held[command]
  if not words then words = {unpack(command)} end
  local at = #words + 1
  if words[at - 1] == command.option then at = at - 1 end
  words[at], words[at + 1] = jobId, command.option
  if held then held[command] = words else redis.call(unpack(words)) end
end

-- each runs a transition for every call in ARGV, where a call is a count and
-- that many arguments. The transition is told where they start and end, and
-- returns a reply or only its first word.
--
-- Redis undoes nothing, so after an error the held commands still run, and the
-- calls before it are whole. The store then repeats each call by itself.
local function each(transition)
  held = {}
  local replies = {}
  local ok, problem = pcall(function()
    local at = 3
    while ARGV[at] do
      local last = at + tonumber(ARGV[at])
      replies[#replies + 1] = transition(at + 1, last)
      at = last + 1
    end
  end)
  for _, words in pairs(held) do
    local done, failure = pcall(redis.call, unpack(words))
    if ok and not done then ok, problem = false, failure end
  end
  if ok then return replies end
  return {err = type(problem) == 'table' and problem.err or tostring(problem)}
end


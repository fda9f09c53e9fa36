-- KEYS: mark, then inboxes. ARGV: token, step, lease in ms, size, new mark or "",
-- then for each blog its score, its member, and how many of the inboxes, in turn, get it.
-- Returns 0 if the lease is lost. A step other than the one expected means that
-- Redis rolled back, and has forgotten pushes that the worker believes it made.
local token, step = unpack(redis.call('HMGET', KEYS[1], 'token', 'step'))
if token ~= ARGV[1] or step ~= ARGV[2] then
  return 0
end
local newest_to_drop = tostring(-ARGV[4] - 1)
local first = 2
for blog = 6, #ARGV, 3 do
  local last = first + ARGV[blog + 2] - 1
  for i = first, last do
    -- Only a reader who has been here lately has an inbox.
    local entries = redis.pcall('ZCARD', KEYS[i])
    if entries ~= 0 and type(entries) == 'number' then
      redis.call('ZADD', KEYS[i], ARGV[blog], ARGV[blog + 1])
      redis.call('ZREMRANGEBYRANK', KEYS[i], '1', newest_to_drop)
    end
  end
  first = last + 1
end
redis.call('HSET', KEYS[1], 'step', step + 1, 'deadline', now_ms() + ARGV[3])
if ARGV[5] ~= '' then
  redis.call('HSET', KEYS[1], 'blog', ARGV[5])
end
return 1

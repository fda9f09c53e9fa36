-- KEYS: mark, then inboxes. ARGV: token, step, lease in ms, size, new mark or "",
-- then a score and a member for each inbox.
-- Returns 0 if the lease is lost. A step other than the one expected means that
-- Redis rolled back, and has forgotten pushes that the worker believes it made.
local token, step = unpack(redis.call('HMGET', KEYS[1], 'token', 'step'))
if token ~= ARGV[1] or step ~= ARGV[2] then
  return 0
end
local newest_to_drop = tostring(-ARGV[4] - 1)
for i = 2, #KEYS do
  -- Only a reader who has been here lately has an inbox.
  if redis.call('TYPE', KEYS[i]).ok == 'zset' then
    redis.call('ZADD', KEYS[i], ARGV[2 * i + 2], ARGV[2 * i + 3])
    redis.call('ZREMRANGEBYRANK', KEYS[i], '1', newest_to_drop)
  end
end
redis.call('HSET', KEYS[1], 'step', step + 1, 'deadline', now_ms() + ARGV[3])
if ARGV[5] ~= '' then
  redis.call('HSET', KEYS[1], 'blog', ARGV[5])
end
return 1

-- KEYS: mark. ARGV: generation, newest blog, oldest useful mark, token, ttl, worker, lease in ms.
-- Returns {mark, 1} to the worker that now holds the partition, and {mark, 0} to any other.
if not current_epoch(KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]) then
  return {tonumber(ARGV[2]), 0}
end
local blog, worker, deadline = unpack(redis.call('HMGET', KEYS[1], 'blog', 'worker', 'deadline'))
local now = now_ms()
if worker and worker ~= ARGV[6] and tonumber(deadline) > now then
  return {tonumber(blog), 0}
end
redis.call('HSET', KEYS[1], 'worker', ARGV[6], 'deadline', now + ARGV[7], 'token', ARGV[4], 'step', 0)
return {tonumber(blog), 1}

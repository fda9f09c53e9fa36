-- KEYS: inbox, mark. ARGV: generation, newest blog, token, ttl, ttl while building.
-- Empties the inbox but makes it exist, so that pushes land while its builder
-- reads the feed. Returns the epoch, or nil if the builder is out of date.
local epoch = current_epoch(KEYS[2], ARGV[1], ARGV[2], 0, ARGV[3], ARGV[4])
if epoch then
  redis.call('DEL', KEYS[1])
  redis.call('ZADD', KEYS[1], '-inf', 'building ' .. ARGV[3])
  redis.call('PEXPIRE', KEYS[1], ARGV[5])
end
return epoch

#!lua
-- KEYS: set. ARGV: ttl, then members.
-- A script, so that nobody sees half of the set. unpack takes only so many values.
for i = 2, #ARGV, 1000 do
  redis.call('SADD', KEYS[1], unpack(ARGV, i, math.min(i + 999, #ARGV)))
end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])

#!lua
-- KEYS: inbox. ARGV: token, epoch, version, size, ttl, then a score and a member for each blog.
-- Without the builder's token the key has been lost or taken over, and pushes may have missed it.
if redis.call('ZREM', KEYS[1], 'building ' .. ARGV[1]) == 0 then
  return 0
end
redis.call('ZADD', KEYS[1], '-inf', ARGV[2] .. ' v' .. ARGV[3], unpack(ARGV, 6))
redis.call('ZREMRANGEBYRANK', KEYS[1], 1, -ARGV[4] - 1)
redis.call('PEXPIRE', KEYS[1], ARGV[5])
return 1

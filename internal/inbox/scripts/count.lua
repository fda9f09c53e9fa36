#!lua
-- KEYS: counter. ARGV: window in ms.
-- Returns the attempts in this window, this one included, and the ms that it has left.
local attempts = redis.call('INCR', KEYS[1])
redis.call('PEXPIRE', KEYS[1], ARGV[1], 'NX')
return {attempts, redis.call('PTTL', KEYS[1])}

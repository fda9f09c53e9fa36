#!lua flags=allow-oom
-- KEYS: inbox, mark. ARGV: generation, version, highest score, count, new ttl or 0.
-- Returns nil unless the inbox is built, in this epoch, for this version.
-- Otherwise "mark size members", which is cheaper to send and to read than
-- an array. The size matters only if the members ran out, and is otherwise 0.
-- With pcall, a key of the wrong type counts as missing.
local mark = redis.pcall('HMGET', KEYS[2], 'epoch', 'generation', 'blog')
if mark[2] ~= ARGV[1] or redis.pcall('ZRANGE', KEYS[1], '0', '0')[1] ~= mark[1] .. ' v' .. ARGV[2] then
  return nil
end
if ARGV[5] ~= '0' then
  redis.call('PEXPIRE', KEYS[1], ARGV[5])
end
local entries = redis.call('ZREVRANGEBYSCORE', KEYS[1], ARGV[3], '0', 'LIMIT', '0', ARGV[4])
local size = #entries < tonumber(ARGV[4]) and redis.call('ZCARD', KEYS[1]) - 1 or '0'
return mark[3] .. ' ' .. size .. ' ' .. table.concat(entries)

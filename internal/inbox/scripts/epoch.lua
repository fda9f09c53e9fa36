-- Shared by the scripts that may start an epoch.
--
-- A partition's mark is a hash. It promises that every blog up to `blog`, unless
-- pulled, is in each follower's inbox that is stamped with `epoch`. When that
-- promise is lost, a new epoch disowns every inbox, and starts from the newest
-- blog, since any inbox built from now on will have been built with it.
--
-- Returns the epoch, or nil if the caller has yet to see the mark's generation.
local function current_epoch(mark, generation, newest, oldest, token, ttl)
  local epoch, its_generation, blog = unpack(redis.pcall('HMGET', mark, 'epoch', 'generation', 'blog'))
  if epoch and tonumber(its_generation) > tonumber(generation) then
    return nil
  end
  if not epoch or its_generation ~= generation or tonumber(blog) < tonumber(oldest) then
    epoch = token
    redis.call('DEL', mark)
    redis.call('HSET', mark, 'epoch', epoch, 'generation', generation, 'blog', newest)
  end
  redis.call('PEXPIRE', mark, ttl)
  return epoch
end

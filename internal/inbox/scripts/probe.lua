#!lua flags=allow-oom
-- KEYS: any key of a partition.
-- Unlike PING, this is refused by a replica and by a cluster that is down, and
-- waits while writes are paused, just as the scripts that matter would.
return 1

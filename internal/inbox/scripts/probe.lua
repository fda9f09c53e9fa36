#!lua flags=allow-oom
-- Unlike PING, a script that might write is refused by a replica, and waits
-- while writes are paused, just as the scripts that matter would.
return 1

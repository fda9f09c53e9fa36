// Package devstack runs a private PostgreSQL and Redis as child processes, for
// `tributary dev` and for tests.
//
// Each server listens on a free loopback port and wants a random password,
// which is kept in a folder that only its owner can open and never appears on a
// command line. No server outlives the process that started it, however that
// process ends. PostgreSQL's data outlives both; Redis holds only caches, and
// saves nothing unless it is told to.
package devstack

package server

import "github.com/tributary-feed/tributary/internal/changes"

// Head returns what the node knows as of its last poll.
func (s *Server) Head() *changes.Head { return s.resolver.Tail.Head() }

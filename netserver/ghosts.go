package netserver

import "github.com/kagami/kagami/internal/ghost"

func (s *Server) startGhosts(config ghost.Config) *ghost.Border { return ghost.New(config) }

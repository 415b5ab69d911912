package rooms

// Leftovers counts all that the directory holds.
func (s *Server) Leftovers() int {
	d := s.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.alive + len(d.rooms) + len(d.byID) + len(d.byCode) + len(d.byTicket) + d.reservations.Len() + len(d.byUser) + len(d.byAddress)
}

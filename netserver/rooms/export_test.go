package rooms

import "github.com/kagami/kagami/netserver"

// Route is what a listener's router asks.
func (s *Server) Route(route string) *netserver.Server { return s.route(route) }

// Leftovers counts all that the directory holds.
func (s *Server) Leftovers() int {
	d := s.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.alive + len(d.rooms) + len(d.byID) + len(d.byCode) + len(d.byTicket) + d.reservations.Len() + len(d.byUser) + len(d.byAddress)
}

// NodeLeftovers counts what a node holds for visitors, parties, orders and moves.
func (s *Server) NodeLeftovers() int {
	n := s.node
	p, m := &n.placing, &n.moving
	return len(s.visitors) + len(s.parties) + len(n.visitors) + len(n.sharing.claims) + len(s.directory.unshared) +
		len(p.calls) + len(p.expected) + len(p.promised) + len(p.forming) + len(p.deliveries) + len(m.replies) + len(m.bound)
}

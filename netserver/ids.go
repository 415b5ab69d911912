package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
)

// ErrNoIDs is the error of a spawn on a server that has used up its range: see [Server.SetIDs].
var ErrNoIDs = objects.ErrNoIDs

// An IDRange is the netIds from First to Last, both included. They are from 1 to 2⁵³-1.
type IDRange struct{ First, Last identity.NetID }

// SetIDs makes later spawns take their netIds from another range, as Config.IDs does from the
// start. It refuses a range with an id that the server has used.
func (s *Server) SetIDs(r IDRange) error {
	if r.First < 1 || r.First > r.Last || r.Last > objects.MaxID {
		return fmt.Errorf("kagami: the range of netIds is %+v, and needs 1 <= First <= Last <= %d", r, uint64(objects.MaxID))
	}
	if !s.objects.SetRange(objects.Span{First: uint64(r.First), Last: uint64(r.Last)}) {
		return fmt.Errorf("kagami: the server has used some of the netIds %+v already", r)
	}
	return nil
}

// IDsLeft returns how many more objects the server can spawn before it needs another range.
func (s *Server) IDsLeft() uint64 { return s.objects.IDs.Left() }

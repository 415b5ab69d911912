package netclient

import "github.com/kagami/kagami/internal/wire"

// refresh applies a catch-up frame's spawn record to an object that the client holds already.
func (s *session) refresh(r *replica, record *wire.Record) error {
	if s.timeline == nil {
		s.noteSpace(r, &record.Head)
	}
	r.entity.AdoptHead(&record.Head, uint32(s.tick))
	s.applyRelation(r, &record.Head)
	if s.follow(r, true); r.object == nil {
		return nil
	}
	return r.entity.Adopt(record.Values, 0, r.bound.Fields, r.bound.fields)
}

// refreshPrivate applies a catch-up frame's private records, which hold all the private fields
// of each object whose access the frame gives.
func (s *session) refreshPrivate(f *wire.Frame) error {
	values := map[uint64][]wire.Value{}
	for _, record := range f.Private {
		s.applyHead(s.held(record.ID), &record.Head, false)
		values[record.ID] = append(values[record.ID], record.Values...)
	}
	for _, change := range f.Access {
		for _, audience := range [...]wire.Access{wire.AccessOwner, wire.AccessTeam} {
			if r := s.held(change.ID); r.object != nil && change.Access&audience != 0 {
				if err := r.entity.Adopt(values[r.id], audience, r.bound.Fields, r.bound.fields); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

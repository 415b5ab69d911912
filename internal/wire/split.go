package wire

import "unsafe"

// Take moves what concerns some objects out of f, and returns it as a frame of the same tick.
// The two share the memory of their values.
func (f *Frame) Take(matches func(id uint64) bool) Frame {
	part := Frame{Tick: f.Tick}
	f.moveTo(&part, matches, false)
	return part
}

// TakeWithStatus is Take for a part that also gets the replies, and all that is not in the lists
// that Lists returns.
func (f *Frame) TakeWithStatus(matches func(id uint64) bool) Frame {
	part := *f
	f.moveTo(&part, matches, true)
	return part
}

// Lists returns a frame with f's changes to objects, its calls, and nothing else.
func (f *Frame) Lists() Frame {
	return Frame{
		Tick: f.Tick, Updates: f.Updates, Leads: f.Leads, Changes: f.Changes, Despawns: f.Despawns, Spawns: f.Spawns,
		Access: f.Access, Private: f.Private, Corrections: f.Corrections, Calls: f.Calls,
	}
}

func (f *Frame) moveTo(part *Frame, matches func(id uint64) bool, replies bool) {
	record := func(r *Record) bool { return matches(r.ID) }
	part.Updates = take(&f.Updates, func(u *Update) bool { return matches(u.ID) })
	part.Leads = take(&f.Leads, func(l *ObjectLead) bool { return matches(l.ID) })
	part.Changes, part.Private = take(&f.Changes, record), take(&f.Private, record)
	part.Despawns = take(&f.Despawns, func(d *Despawn) bool { return matches(d.ID) })
	part.Spawns = take(&f.Spawns, func(s *Spawn) bool { return matches(s.ID) })
	part.Access = take(&f.Access, func(a *AccessChange) bool { return matches(a.ID) })
	part.Corrections = take(&f.Corrections, func(c *Correction) bool { return matches(c.ID) })
	part.Calls = take(&f.Calls, func(c *Call) bool {
		return c.Form == FormObject && matches(c.Target) || c.Form >= FormRequest && replies
	})
}

// take removes the items that match from a list, and returns them. Both keep their order.
func take[T any](list *[]T, matches func(*T) bool) (taken []T) {
	items, kept := *list, 0
	for i := range items {
		if matches(&items[i]) {
			taken = append(taken, items[i])
			continue
		}
		if kept != i {
			items[kept] = items[i]
		}
		kept++
	}
	*list = items[:kept]
	return taken
}

// Size returns the bytes of memory that f's lists take, without the payload that they alias.
func (f *Frame) Size() int {
	return size(f.Updates) + size(f.Leads) + size(f.Changes) + size(f.Despawns) + size(f.Spawns) + size(f.Access) +
		size(f.Private) + size(f.Corrections) + size(f.Calls) + size(f.values)
}

func size[T any](list []T) int {
	var item T
	return cap(list) * int(unsafe.Sizeof(item))
}

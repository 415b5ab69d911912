package aoi

import "slices"

// Marks is a set of handles that empties in constant time.
type Marks struct {
	stamps []uint32
	stamp  uint32
}

// Reset empties the set, and makes room for the handles below n.
func (m *Marks) Reset(n int) {
	m.stamps = grown(m.stamps, int32(n-1))
	if m.stamp++; m.stamp == 0 {
		clear(m.stamps)
		m.stamp = 1
	}
}

// Add puts h in the set, and reports whether it is new there.
func (m *Marks) Add(h int32) bool {
	isNew := m.stamps[h] != m.stamp
	m.stamps[h] = m.stamp
	return isNew
}

// Has reports whether h is in the set.
func (m *Marks) Has(h int32) bool { return m.stamps[h] == m.stamp }

func (m *Marks) remove(h int32) { m.stamps[h] = 0 }

// AddAll puts handles in the set.
func (m *Marks) AddAll(handles []int32) {
	stamps, stamp := m.stamps, m.stamp
	for _, h := range handles {
		stamps[h] = stamp
	}
}

// Index returns where the first of handles that is in the set is, or else their number.
func (m *Marks) Index(handles []int32) int {
	stamps, stamp := m.stamps, m.stamp
	for i, h := range handles {
		if stamps[h] == stamp {
			return i
		}
	}
	return len(handles)
}

// sift moves the handles that are in the set to the end of members. It is quick if they are few.
func (m *Marks) sift(handles, members []int32) (others, _ []int32) {
	n := m.Index(handles)
	for rest := handles[n:]; len(rest) > 0; {
		members, rest = append(members, rest[0]), rest[1:]
		run := copy(handles[n:], rest[:m.Index(rest)])
		n, rest = n+run, rest[run:]
	}
	return handles[:n], members
}

// AppendOthers appends the handles that are not in the set, without a branch. to may end where
// handles starts, or before that in the same array.
func (m *Marks) AppendOthers(to, handles []int32) []int32 {
	stamps, stamp, n := m.stamps, m.stamp, len(to)
	to = slices.Grow(to, len(handles))[:n+len(handles)]
	for _, h := range handles {
		to[n] = h
		n += int(min(stamps[h]^stamp, 1))
	}
	return to[:n]
}

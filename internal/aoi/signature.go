package aoi

import (
	"encoding/binary"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// A signature is a list of keys for each keyed leaf of a plan.
type signature struct {
	keys []interest.Key
	ends []int32 // where each leaf's keys end; negated and less one if the leaf could not list them
}

func (s *signature) clear() { s.keys, s.ends = s.keys[:0], s.ends[:0] }

func (s *signature) readKeys(leaves []*leaf, o *identity.Identity) {
	s.clear()
	for _, l := range leaves {
		s.keys = l.keyed.AppendKeys(s.keys, o)
		s.ends = append(s.ends, int32(len(s.keys)))
	}
}

func (s *signature) readWatched(leaves []*leaf, viewer *identity.Identity) {
	s.clear()
	for _, l := range leaves {
		keys, listed := l.keyed.AppendWatched(s.keys, viewer)
		if listed {
			s.keys, s.ends = keys, append(s.ends, int32(len(keys)))
		} else {
			s.ends = append(s.ends, ^int32(len(s.keys)))
		}
	}
}

// hasKeys reports whether some of the plan's leaves still file o as s says.
func (s *signature) hasKeys(leaves []*leaf, o *identity.Identity, scratch *signature) bool {
	for _, l := range leaves {
		now := l.keyed.AppendKeys(scratch.keys[:0], o)
		scratch.keep(now)
		if before, _ := s.of(l); !sameKeys(before, now) {
			return false
		}
	}
	return true
}

// hasWatched is hasKeys for what a viewer watches.
func (s *signature) hasWatched(leaves []*leaf, viewer *identity.Identity, scratch *signature) bool {
	for _, l := range leaves {
		now, listed := l.keyed.AppendWatched(scratch.keys[:0], viewer)
		scratch.keep(now)
		if before, wasListed := s.of(l); listed != wasListed || listed && !sameKeys(before, now) {
			return false
		}
	}
	return true
}

// keep takes over a buffer that has outgrown its own.
func (s *signature) keep(keys []interest.Key) {
	if cap(keys) > cap(s.keys) {
		s.keys = keys
	}
}

func sameKeys(left, right []interest.Key) bool {
	if len(left) != len(right) {
		return false
	}
	for i := range left {
		a, b := &left[i], &right[i]
		if a.X != b.X || a.Y != b.Y || len(a.Name)|len(b.Name) != 0 && a.Name != b.Name {
			return false
		}
	}
	return true
}

func (s *signature) copy(from *signature) {
	s.keys, s.ends = append(s.keys[:0], from.keys...), append(s.ends[:0], from.ends...)
}

func (s *signature) of(l *leaf) (keys []interest.Key, listed bool) {
	var start int32
	if l.keyIndex > 0 {
		start = max(s.ends[l.keyIndex-1], ^s.ends[l.keyIndex-1])
	}
	if end := s.ends[l.keyIndex]; end >= 0 {
		return s.keys[start:end], true
	}
	return nil, false
}

// appendName appends bytes that equal signatures, and only those, share.
func (s *signature) appendName(b []byte) []byte {
	for _, end := range s.ends {
		b = binary.AppendVarint(b, int64(end))
	}
	for _, key := range s.keys {
		b = appendKey(b, key)
	}
	return b
}

func appendKey(b []byte, key interest.Key) []byte {
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, uint64(key.X)), uint64(key.Y))
	return append(binary.AppendUvarint(b, uint64(len(key.Name))), key.Name...)
}

// maxTuples bounds the buckets of one query. Past it, looking at every object is cheaper.
const maxTuples = 1 << 16

// narrows reports whether a viewer's signature gives the clause a usable list of buckets.
func (s *signature) narrows(c *clause) bool {
	tuples := 1
	for _, l := range c.keyed {
		keys, listed := s.of(l)
		if tuples *= len(keys); !listed || tuples > maxTuples {
			return false
		}
	}
	return len(c.keyed) > 0
}

// tuples calls visit with the name of each bucket of c that the signature covers.
// It builds the names in buf, which it returns.
func (s *signature) tuples(buf []byte, c *clause, visit func(name []byte)) []byte {
	return s.extend(binary.AppendUvarint(buf[:0], uint64(c.index)), c.keyed, visit)
}

func (s *signature) extend(name []byte, leaves []*leaf, visit func(name []byte)) []byte {
	if len(leaves) == 0 {
		visit(name)
		return name
	}
	keys, _ := s.of(leaves[0])
	for n, i := len(name), 0; i < len(keys); i++ {
		name = s.extend(appendKey(name[:n], keys[i]), leaves[1:], visit)
	}
	return name
}

package wire

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"time"
)

// AppendFrameHead starts the frame of tick. previous is the tick of the frame before it, or 0.
// The shared records follow, and then Sections.
func AppendFrameHead(b []byte, tick, previous uint64) []byte {
	if previous != 0 && previous == tick-1 {
		return append(b, OutFrame)
	}
	return binary.AppendUvarint(append(b, OutFrameAt), tick)
}

// AppendCatchUpHead is AppendFrameHead for a catch-up frame, which has only sections.
func AppendCatchUpHead(b []byte, tick uint64) []byte {
	return binary.AppendUvarint(append(b, OutCatchUp), tick)
}

// Sections collects what follows a frame's shared records, in any order. Its zero value is empty.
type Sections struct{ byTag [SectionCount][]byte }

// Spawns returns the section to append spawn records to.
func (s *Sections) Spawns() *[]byte { return &s.byTag[SectionSpawns] }

// AddSpawn adds a spawn record that was encoded earlier.
func (s *Sections) AddSpawn(record []byte) { *s.Spawns() = append(*s.Spawns(), record...) }

// Private returns the section to append records of private fields to.
func (s *Sections) Private() *[]byte { return &s.byTag[SectionPrivate] }

func (s *Sections) add(tag byte, values ...uint64) {
	b := s.byTag[tag]
	for _, v := range values {
		b = binary.AppendUvarint(b, v)
	}
	s.byTag[tag] = b
}

// NotReady makes the client drop every object.
func (s *Sections) NotReady(n NotReady) {
	if n.ChangesScene {
		s.add(SectionNotReady, n.SceneCounter)
		s.byTag[SectionNotReady] = AppendBytes(s.byTag[SectionNotReady], n.Scene)
	}
	if !n.ChangesScene || n.Counter != n.SceneCounter {
		s.add(SectionNotReady, n.Counter)
	}
}

// Despawn makes the client drop one object.
func (s *Sections) Despawn(id uint64, departure byte) {
	s.byTag[SectionDespawns] = appendUvarintEvenly(s.byTag[SectionDespawns], id<<DepartureBits|uint64(departure))
}

// appendUvarintEvenly is binary.AppendUvarint for a list of values whose lengths cannot be
// predicted. Up to four bytes, it does not branch on the length.
func appendUvarintEvenly(b []byte, v uint64) []byte {
	if v >= 1<<28 {
		return binary.AppendUvarint(b, v)
	}
	more := uint(bits.Len64(v|1)-1) * 37 >> 8 // a seventh, in this range
	spread := uint32(v&0x7f | v<<1&0x7f00 | v<<2&0x7f0000 | v<<3&0x7f000000)
	return binary.LittleEndian.AppendUint32(b, spread|0x808080>>((24-8*more)&31))[:len(b)+1+int(more)]
}

// Access tells the client which of an object's private fields it gets.
func (s *Sections) Access(id uint64, access Access) { s.add(SectionAccess, id, uint64(access)) }

// Correct sets the owner's copy of a slot back. Its later writes must quote sequence.
func (s *Sections) Correct(id uint64, slot int, sequence uint64) {
	s.add(SectionCorrections, id, uint64(slot), sequence)
}

// Player names the client's player, or with 0 none.
func (s *Sections) Player(id uint64) { s.add(SectionPlayer, id) }

// Calls adds encoded calls.
func (s *Sections) Calls(calls []byte) {
	s.byTag[SectionCalls] = append(s.byTag[SectionCalls], calls...)
}

// RTT gives the server's estimate of the round trip.
func (s *Sections) RTT(rtt time.Duration) { s.add(SectionRTT, uint64(rtt.Microseconds())) }

// Received counts the client's reliable payloads that the server has handled.
func (s *Sections) Received(count uint64) { s.add(SectionReceived, count) }

// Pending counts the objects that the client sees, and has yet to be sent.
func (s *Sections) Pending(count int) { s.add(SectionPending, uint64(count)) }

// Flush appends the sections that hold anything to a frame, and empties them.
func (s *Sections) Flush(frame []byte) []byte {
	b := append(frame, 0) //nolint:gocritic // frame keeps the length that it had
	for tag := range s.byTag {
		if section := &s.byTag[tag]; len(*section) > 0 {
			b, *section = AppendBytes(append(b, byte(tag)), *section), (*section)[:0]
		}
	}
	if len(b) == len(frame)+1 {
		return b[:len(frame)]
	}
	return b
}

// Fragments cuts a payload of over FragmentBytes into payloads of their own. Each is valid
// until the next.
func Fragments(payload []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		fragment := make([]byte, 1, 1+FragmentBytes)
		for len(payload) > 0 {
			n := min(len(payload), FragmentBytes)
			if fragment[0] = OutFragment; n == len(payload) {
				fragment[0] = OutLastFragment
			}
			if !yield(append(fragment, payload[:n]...)) {
				return
			}
			payload = payload[n:]
		}
	}
}

package floor

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
)

// A record is an object's number, a mask byte and what the mask names.
const (
	hasX = 1 << iota
	hasZ
	hasYaw
	hasHealth
	isSpawn
	isDespawn
)

const (
	cellSide = 50
	radius   = 75
	nowhere  = -1 << 20 // the coordinate of an object that does not exist
)

// A state is an object as clients see it.
type state struct{ x, z, yaw, health int32 }

// A place is where an object is, for interest.
type place struct {
	x, z   float32
	cx, cz int32
}

var absent = place{nowhere, nowhere, nowhere, nowhere}

type object struct {
	now, sent state
	at, was   place
	delta     []byte // this tick's record for those who already see the object
	slot      int    // its index in its cell's members
}

// A candidate is what the distance scan needs of an object, packed for the cache.
type candidate struct {
	x, z, wasX, wasZ float32
	n                uint8
	delta            [15]byte
}

type cell struct {
	members  []int32     // who was here when the tick began
	block    []byte      // the deltas of the members that stayed
	leavers  []int32     // members that crossed out or died
	arrivals []int32     // objects that crossed in or were born
	scan     []candidate // distance only: one for each member
}

type server struct {
	exact   bool // distance, not grid
	players int
	width   int32
	objects []object
	cells   []cell
	dirty   []int32
	touched []*cell
	deltas  []byte
	packet  []byte
	tick    int
}

func newServer(sp spec, exact bool) *server {
	width := int32(sp.side/cellSide) + 7 // a margin of three cells on each side
	return &server{exact: exact, players: sp.players, width: width, cells: make([]cell, width*width)}
}

func (s *server) cell(cx, cz int32) *cell { return &s.cells[cz*s.width+cx] }

func (s *server) spawn(b *body) {
	s.objects = append(s.objects, object{was: absent})
	s.set(b)
}

func (s *server) set(b *body) {
	o := &s.objects[b.i]
	o.now = state{int32(b.x*100 + .5), int32(b.z*100 + .5), int32(b.heading*(1024/(2*math.Pi))) & 1023, b.health}
	o.at = place{float32(b.x), float32(b.z), int32(b.x/cellSide) + 3, int32(b.z/cellSide) + 3}
	s.dirty = append(s.dirty, int32(b.i))
}

// destroy relies on the object having moved in this tick, as every churn object has.
func (s *server) destroy(i int) { s.objects[i].at = absent }

// flush hands each player's packet for this tick to send.
func (s *server) flush(send func(player int, packet []byte)) {
	s.tick++
	s.serialise()
	for p := range s.players {
		s.packet = binary.AppendUvarint(s.packet[:0], uint64(s.tick))
		if s.exact {
			s.assembleDistance(&s.objects[p])
		} else {
			s.assembleGrid(&s.objects[p])
		}
		send(p, s.packet)
	}
	s.commit()
}

func (s *server) touch(p place) *cell {
	c := s.cell(p.cx, p.cz)
	if len(c.block)+len(c.leavers)+len(c.arrivals) == 0 {
		s.touched = append(s.touched, c)
	}
	return c
}

func (s *server) serialise() {
	s.deltas = s.deltas[:0]
	for _, id := range s.dirty {
		o := &s.objects[id]
		start := len(s.deltas)
		s.deltas = appendRecord(s.deltas, id, 0, o.sent, o.now)
		o.delta = s.deltas[start:]
		if s.exact && o.was != absent {
			e := &s.cell(o.was.cx, o.was.cz).scan[o.slot]
			e.x, e.z, e.n = o.at.x, o.at.z, uint8(copy(e.delta[:], o.delta))
		}
		if o.at.cx == o.was.cx && o.at.cz == o.was.cz {
			c := s.touch(o.at)
			c.block = append(c.block, o.delta...)
			continue
		}
		if o.was != absent {
			c := s.touch(o.was)
			c.leavers = append(c.leavers, id)
		}
		if o.at != absent {
			c := s.touch(o.at)
			c.arrivals = append(c.arrivals, id)
		}
	}
}

func (s *server) commit() {
	for _, c := range s.touched {
		for _, id := range c.leavers {
			k, last := s.objects[id].slot, len(c.members)-1
			c.members[k], c.scan[k] = c.members[last], c.scan[last]
			s.objects[c.members[k]].slot = k
			c.members, c.scan = c.members[:last], c.scan[:last]
		}
	}
	for _, c := range s.touched {
		for _, id := range c.arrivals {
			s.objects[id].slot = len(c.members)
			c.members, c.scan = append(c.members, id), append(c.scan, candidate{})
		}
		c.block, c.leavers, c.arrivals = c.block[:0], c.leavers[:0], c.arrivals[:0]
	}
	for _, id := range s.dirty {
		o := &s.objects[id]
		o.sent, o.was, o.delta = o.now, o.at, nil
		if s.exact && o.at != absent {
			s.cell(o.at.cx, o.at.cz).scan[o.slot] = candidate{x: o.at.x, z: o.at.z, wasX: o.at.x, wasZ: o.at.z}
		}
	}
	s.touched, s.dirty = s.touched[:0], s.dirty[:0]
}

func adjacent(p place, cx, cz int32) bool { return uint32(p.cx-cx+1) < 3 && uint32(p.cz-cz+1) < 3 }

// assembleGrid copies whole blocks for the cells that the viewer saw and still sees.
func (s *server) assembleGrid(v *object) {
	reach := int32(1)
	if v.was != absent && (v.at.cx != v.was.cx || v.at.cz != v.was.cz) {
		reach = 2
	}
	for cz := v.at.cz - reach; cz <= v.at.cz+reach; cz++ {
		for cx := v.at.cx - reach; cx <= v.at.cx+reach; cx++ {
			c, saw, sees := s.cell(cx, cz), adjacent(v.was, cx, cz), adjacent(v.at, cx, cz)
			if saw && sees {
				s.packet = append(s.packet, c.block...)
			} else if saw != sees {
				for _, id := range c.members {
					if o := &s.objects[id]; o.at.cx == cx && o.at.cz == cz {
						s.emit(id, saw, sees)
					}
				}
			}
			for _, id := range c.leavers {
				if o := &s.objects[id]; saw {
					s.emit(id, true, adjacent(v.at, o.at.cx, o.at.cz))
				}
			}
			for _, id := range c.arrivals {
				if o := &s.objects[id]; sees && (o.was == absent || !adjacent(v.was, o.was.cx, o.was.cz)) {
					s.emit(id, false, true)
				}
			}
		}
	}
}

// within is 1 inside the radius and 0 outside, so that the scan need not branch on it.
func within(p place, x, z float32) (in int) {
	if (p.x-x)*(p.x-x)+(p.z-z)*(p.z-z) <= radius*radius {
		in = 1
	}
	return in
}

// assembleDistance keeps no sets: it tests both the old and the new positions.
func (s *server) assembleDistance(v *object) {
	const reach = radius + 1 // nothing moves half a unit in a tick
	at, was := v.at, v.was
	if was == absent {
		was.x = -nowhere // far from everything, unborn objects included
	}
	for cz := int32((at.z-reach)/cellSide + 3); cz <= int32((at.z+reach)/cellSide+3); cz++ {
		for cx := int32((at.x-reach)/cellSide + 3); cx <= int32((at.x+reach)/cellSide+3); cx++ {
			c := s.cell(cx, cz)
			n := len(s.packet)
			out := slices.Grow(s.packet, 32*(len(c.scan)+1)) // room for a spawn record of each
			out = out[:cap(out)]
			for k := range c.scan {
				e := &c.scan[k]
				saw, sees := within(was, e.wasX, e.wasZ), within(at, e.x, e.z)
				if saw != sees {
					s.packet = out[:n]
					s.emit(c.members[k], saw == 1, sees == 1)
					n = len(s.packet)
					continue
				}
				*(*[15]byte)(out[n:]) = e.delta
				n += int(e.n) * sees
			}
			s.packet = out[:n]
			for _, id := range c.arrivals {
				if o := &s.objects[id]; o.was == absent && within(at, o.at.x, o.at.z) == 1 {
					s.emit(id, false, true)
				}
			}
		}
	}
}

func (s *server) emit(id int32, saw, sees bool) {
	switch o := &s.objects[id]; {
	case saw && sees:
		s.packet = append(s.packet, o.delta...)
	case sees:
		s.packet = appendRecord(s.packet, id, isSpawn, state{}, o.now)
		s.packet = append(strconv.AppendInt(append(s.packet, 'e'), int64(id), 10), 0)
	case saw:
		s.packet = appendRecord(s.packet, id, isDespawn, state{}, state{})
	}
}

func appendRecord(b []byte, id int32, mask byte, from, to state) []byte {
	b = append(binary.AppendUvarint(b, uint64(id)), mask)
	at := len(b) - 1
	for bit, d := range [...]int32{to.x - from.x, to.z - from.z, to.yaw - from.yaw, to.health - from.health} {
		if d != 0 {
			b[at] |= 1 << bit
			b = binary.AppendVarint(b, int64(d))
		}
	}
	return b
}

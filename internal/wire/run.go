package wire

import (
	"math/bits"
	"slices"
)

// A run is the updates of several objects, bit after bit, padded to a whole byte. Its first bit
// is set, which tells it from a record, and its second says whether it is sorted.
const (
	plainRun    = 0b01
	sortedRun   = 0b11
	runHeadBits = 2
)

// MaxAliasBits is the widest that an alias can be.
const MaxAliasBits = 31

// AliasBits returns the width of the aliases below count.
func AliasBits(count int) uint { return uint(bits.Len(uint(max(count, 2) - 1))) }

// riceOrder returns how many low bits of a gap a sorted run spells out. The rest is in unary,
// and is about 1 on average.
func riceOrder(count uint32, aliasBits uint) uint {
	return uint(max(int(aliasBits)-bits.Len32(count), 0))
}

// A SortedRun writes updates in rising order of alias, each after its gap from the one before.
// Several may write to one buffer in turn.
type SortedRun struct {
	at    uint
	next  uint32 // the least alias that may come next
	order uint8
}

// SortedRunRoom returns how many bytes a SortedRun may write to, for count updates of length bits in all.
func SortedRunRoom(count uint32, length, aliasBits uint) uint {
	order := riceOrder(count, aliasBits)
	return (runHeadBits+2*maxCodeBits+1+length+uint(count)*(order+1)+1<<(aliasBits-order))/8 + 9
}

// Start begins a run of count updates at b[start].
func (s *SortedRun) Start(b []byte, start, count uint32, aliasBits uint) {
	b[start] = 0
	code, length := expGolomb(count-1, 0)
	*s = SortedRun{at: putBits(b, putBits(b, uint(start)*8, sortedRun, runHeadBits), code, length), order: uint8(riceOrder(count, aliasBits))}
}

// Add writes the next update.
func (s *SortedRun) Add(b []byte, alias uint32, update Packed) {
	gap, order, at := uint64(alias-s.next), uint(s.order&31), s.at
	zeros := uint(gap >> order)
	for ; zeros > wordBits-1-MaxAliasBits; zeros -= wordBits - 1 - MaxAliasBits {
		at = putBits(b, at, 0, wordBits-1-MaxAliasBits)
	}
	s.at, s.next = putUpdate(b, at, (gap&(1<<order-1)<<1|1)<<(zeros&63), zeros+1+order, update), alias+1
}

// End returns the index of the byte after the run.
func (s *SortedRun) End() uint32 { return uint32((s.at + 7) >> 3) }

// putUpdate writes an address of up to wordBits, and an update.
func putUpdate(b []byte, at uint, address uint64, addressBits uint, update Packed) uint {
	first, length := update.first&(1<<wordBits-1), update.Len()
	if addressBits+length <= wordBits {
		return putBits(b, at, address|first<<(addressBits&63), addressBits+length)
	}
	at = putBits(b, at, address, addressBits)
	return putBits(b, putBits(b, at, first, min(length, wordBits)), update.rest, max(length, wordBits)-wordBits)
}

// An Aliased is an update, and the alias of its object.
type Aliased struct {
	Alias  uint32
	Update Packed
}

// AppendRun appends a run of updates in any order, unless there are none.
func AppendRun(b []byte, updates []Aliased, aliasBits uint) []byte {
	if len(updates) == 0 {
		return b
	}
	const most = (1 + MaxAliasBits + 2*wordBits) / 8
	start := len(b)
	b = append(slices.Grow(b, len(updates)*most+9), plainRun)
	room, at := b[:cap(b)], uint(start)*8+runHeadBits
	for i := range updates {
		at = putUpdate(room, at, uint64(updates[i].Alias)<<1|1, aliasBits+1, updates[i].Update)
	}
	return b[:at>>3+1] // with a zero bit to end it
}

// readRun adds to f the updates of the objects that the client holds, and skips the others.
func (d *Decoder) readRun(r *Reader, f *Frame, aliasBits uint) {
	b := bitReader{r: r}
	if b.bits(runHeadBits) == plainRun {
		for b.bits(1) != 0 && r.Err() == nil {
			d.readUpdate(&b, f, b.bits(aliasBits))
		}
		b.end()
		return
	}
	count := b.expGolomb(0) + 1
	order, next := riceOrder(count, aliasBits), uint64(0)
	for ; count > 0 && r.Err() == nil; count-- {
		alias := next + uint64(b.unary(1<<(aliasBits-order)))<<order + uint64(b.bits(order))
		if next = alias + 1; alias>>aliasBits != 0 {
			r.Failf("the alias %d is wider than %d bits", alias, aliasBits)
		}
		d.readUpdate(&b, f, uint32(alias))
	}
	b.end()
}

func (d *Decoder) readUpdate(b *bitReader, f *Frame, alias uint32) {
	var u Update
	lead, leads := b.leadOfUpdate()
	u.read(b)
	o, held := d.byAlias[alias]
	switch {
	case !held:
	case len(f.Updates) >= len(d.held): // a few bits must not cost the client memory without end
		b.r.Failf("it has more updates than the client has objects")
	default:
		u.ID = o.id
		if f.Updates = append(f.Updates, u); leads {
			f.Leads = append(f.Leads, ObjectLead{o.id, lead})
		}
	}
}

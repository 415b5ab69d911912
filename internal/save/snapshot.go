package save

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A Snapshot is some objects at one moment, or the changes since another Snapshot.
// It is well formed, and never changes.
type Snapshot struct {
	origin
	// A tracked world's snapshots share a chain that is not 0, and are numbered in sequence.
	chain, sequence uint64
	changes         bool
	removed         []uint64 // by the changes

	types    []savedType
	settings []settings
	count    int
	records  []byte
}

// origin is what a snapshot tells of the server that took it.
type origin struct {
	run     uint64
	ranged  bool
	idRange objects.Span
	nextID  uint64
	plane   state.Plane
	time    time.Duration
	version string
}

type savedType struct {
	name   string
	fields []savedField
}

type savedField struct {
	name string
	wire.Layout
}

// Len returns the number of objects.
func (s *Snapshot) Len() int { return s.count }

// IsChanges reports whether it holds only what has changed.
func (s *Snapshot) IsChanges() bool { return s.changes }

// Time returns the server's time at the capture.
func (s *Snapshot) Time() time.Duration { return s.time }

// IDs returns the objects' netIds, in the order of their records.
func (s *Snapshot) IDs() []uint64 {
	ids := make([]uint64, 0, s.count)
	for rec := range s.all {
		ids = append(ids, rec.id)
	}
	return ids
}

// HasPlayer reports whether a player is among the objects.
func (s *Snapshot) HasPlayer() bool {
	for rec := range s.all {
		if rec.owner == rec.id {
			return true
		}
	}
	return false
}

// all yields the records, each in the same memory.
func (s *Snapshot) all(yield func(*record) bool) {
	var rec record
	for r := wire.NewReader(s.records); r.More(); {
		if rec.read(&r, s); !yield(&rec) {
			return
		}
	}
}

// The flags of a part.
const (
	partChanges = 1 << iota
	partRanged
	partXY

	partFlags = partXY<<1 - 1
)

// appendPart appends all but the chain and the sequence, which are in the header.
func (s *Snapshot) appendPart(b []byte) []byte {
	b = append(b, flagIf(s.changes, partChanges)|flagIf(s.ranged, partRanged)|flagIf(s.plane == state.XY, partXY))
	b = binary.LittleEndian.AppendUint64(b, s.run)
	b = wire.AppendUvarint(b, s.idRange.First, s.idRange.Last, s.nextID, uint64(s.time))
	b = wire.AppendUvarint(wire.AppendBytes(b, s.version), uint64(len(s.types)))
	for _, t := range s.types {
		b = wire.AppendUvarint(wire.AppendBytes(b, t.name), uint64(len(t.fields)))
		for _, f := range t.fields {
			b = append(wire.AppendBytes(b, f.name), byte(f.Kind), byte(f.Key), byte(f.Value))
		}
	}
	b = wire.AppendUvarint(b, uint64(len(s.settings)))
	for i := range s.settings {
		b = wire.PrefixLength(mustPack(b, &s.settings[i]), len(b))
	}
	b = wire.AppendUvarint(wire.AppendUvarint(b, uint64(len(s.removed))), s.removed...)
	return wire.AppendBytes(b, s.records)
}

// mustPack is pack.Append for values of this package's choosing, which always have an encoding.
func mustPack(b []byte, v any) []byte {
	b, err := pack.Append(b, v)
	if err != nil {
		panic(err)
	}
	return b
}

// readPart reads what appendPart wrote. The records alias the input, and are not yet checked.
func readPart(r *wire.Reader) *Snapshot {
	flags, s := r.Byte(), new(Snapshot)
	if flags&^partFlags != 0 {
		r.Failf("it has the unknown flags %#x", flags)
	}
	s.changes, s.ranged = flags&partChanges != 0, flags&partRanged != 0
	if flags&partXY != 0 {
		s.plane = state.XY
	}
	s.run = uint64(r.Uint32()) | uint64(r.Uint32())<<32
	s.idRange, s.nextID = objects.Span{First: readID(r), Last: readID(r)}, r.Uvarint()
	if s.nextID < s.idRange.First || s.nextID > s.idRange.Last+1 {
		r.Failf("its next netId %d is outside its range %v", s.nextID, s.idRange)
	}
	s.time, s.version = time.Duration(r.Uvarint()), r.Text()
	for n := r.Below(wire.MaxSchemaNames+1, "the number of types"); n > 0 && r.Err() == nil; n-- {
		s.types = append(s.types, readType(r))
	}
	for n := r.Uvarint(); n > 0 && r.Err() == nil; n-- {
		s.settings = append(s.settings, readSettings(r))
	}
	for n := r.Uvarint(); n > 0 && r.Err() == nil; n-- {
		s.removed = append(s.removed, readID(r))
	}
	if s.records = r.Bytes(); len(s.removed) > 0 && !s.changes {
		r.Failf("it removes objects, but is whole")
	}
	return s
}

func readType(r *wire.Reader) savedType {
	t, named := savedType{name: readName(r)}, map[string]bool{}
	for n := r.Below(2*wire.MaxFields+1, "the number of fields"); n > 0 && r.Err() == nil; n-- {
		f := savedField{readName(r), wire.Layout{Kind: wire.Kind(r.Byte()), Key: wire.Kind(r.Byte()), Value: wire.Kind(r.Byte())}}
		keyed, valued := f.Kind == wire.KindMap || f.Kind == wire.KindSet, f.Kind == wire.KindList || f.Kind == wire.KindMap
		switch {
		case f.Kind > wire.KindSet:
			r.Failf("%w: field %q has the %v", ErrNewer, f.name, f.Kind)
		case f.Kind == wire.KindNone, max(f.Key, f.Value) > wire.KindPacked, keyed != (f.Key != wire.KindNone), valued != (f.Value != wire.KindNone):
			r.Failf("field %q has the kinds %d", f.name, []wire.Kind{f.Kind, f.Key, f.Value})
		case named[f.name]:
			r.Failf("two fields of %q are named %q", t.name, f.name)
		}
		t.fields, named[f.name] = append(t.fields, f), true
	}
	return t
}

func readName(r *wire.Reader) string {
	return string(r.Take(uint64(r.Below(wire.MaxNameBytes+1, "the length of a name"))))
}

func readSettings(r *wire.Reader) (s settings) {
	b := r.Bytes()
	if err := pack.DecodeExact(b, &s); errors.Is(err, pack.ErrUnknownField) {
		r.Failf("%w: %w", ErrNewer, err)
	} else {
		r.Fail(errors.Join(err, s.check()))
	}
	return s
}

// checkRecords makes all safe to use, and counts the records.
func (s *Snapshot) checkRecords() error {
	var rec record
	ids := make([]uint64, 0, len(s.records)/leastRecordBytes)
	for r := wire.NewReader(s.records); r.More(); {
		if rec.read(&r, s); r.Err() != nil {
			return r.Err()
		}
		values := wire.NewReader(rec.fields)
		for _, f := range s.types[rec.typ].fields {
			if checkValue(&values, f.Layout); values.Err() != nil {
				return fmt.Errorf("field %q of object %d: %w", f.name, rec.id, values.Err())
			}
		}
		ids = append(ids, rec.id)
	}
	slices.Sort(ids)
	if s.count = len(ids); len(slices.Compact(ids)) != s.count {
		return errors.New("two objects have the same netId")
	}
	return nil
}

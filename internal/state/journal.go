package state

import (
	"bytes"
	"fmt"

	"github.com/kagami/kagami/internal/wire"
)

// Op converts to identity.Op.
type Op uint8

// The operations that a hook hears of.
const (
	Added Op = iota + 1
	Replaced
	Removed
)

// An Edit converts to identity.Edit.
type Edit[K, V any] struct {
	Op       Op
	Key      K
	Old, New V
}

// A journal that is longer than this, and has more edits than its collection has items
// twice over, is dropped in favour of sending the contents.
const journalBytes = 64 << 10

// A journal holds a collection's edits of this tick, encoded.
type journal struct {
	Slot
	log    []byte
	edits  int
	resend bool
}

// recording precedes a local edit, and reports whether it must be recorded.
func (j *journal) recording() bool {
	if j.entity == nil {
		return false
	}
	j.checkAuthority()
	return true
}

// draft returns a buffer that holds op, for record to take once the edit is encoded.
func (j *journal) draft(op byte) []byte { return append(j.entity.World.scratch[:0], op) }

func (j *journal) record(edit []byte, items int) {
	j.entity.World.scratch = edit
	j.mark()
	if unsent := int(j.index) >= len(j.entity.Type.Fields); unsent || j.resend {
		return
	}
	j.log, j.edits = append(j.log, edit...), j.edits+1
	if len(j.log) > journalBytes && j.edits > 2*items {
		j.log, j.resend = nil, true
	}
}

// flush appends the tick's edits. whole appends edits that fill an empty collection.
func (j *journal) flush(b []byte, f *FieldInfo, whole func([]byte, *FieldInfo) []byte) []byte {
	if start := len(b); j.resend {
		b = wire.PrefixLength(whole(append(b, wire.EditClear), f), start)
	} else if len(j.log) > 0 {
		b = wire.AppendBytes(b, j.log)
	}
	if cap(j.log) > journalBytes {
		j.log = nil
	}
	j.log, j.edits, j.resend = j.log[:0], 0, false
	return b
}

// appendWhole appends a collection for someone who holds none of it.
func appendWhole(b []byte, f *FieldInfo, whole func([]byte, *FieldInfo) []byte) []byte {
	start := len(b)
	if b = whole(b, f); len(b) == start {
		return b
	}
	return wire.PrefixLength(b, start)
}

// appendItem panics on a value that cannot be encoded. Registration has checked the type,
// so that takes a channel in an interface, a cycle, or a marshaller that fails.
func appendItem[T any](j *journal, b []byte, k wire.Kind, item *T) []byte {
	b, err := appendValue(b, k, item, 0)
	if err != nil {
		panic(fmt.Sprintf("kagami: field %s of a %s cannot hold this item: %v", j.info().Name, j.entity.Type.Name, err))
	}
	return b
}

// appendReplacement appends the encoding of now, and reports whether it differs from that of old.
// was is the kept encoding of old, or "".
func appendReplacement[T any](j *journal, b []byte, was string, old, now *T) ([]byte, bool) {
	k := j.info().Value
	longer := appendItem(j, b, k, now)
	if was != "" {
		return longer, was != string(longer[len(b):])
	}
	both := appendPlain(longer, k, old)
	return both[:len(longer)], !bytes.Equal(both[len(b):len(longer)], both[len(longer):])
}

var errTooManyItems = fmt.Errorf("%w: a collection holds at most %d items", wire.ErrTooLarge, wire.MaxItems)

// CheckLen returns an error if a collection cannot hold so many items.
func CheckLen(items int) error {
	if items > wire.MaxItems {
		return fmt.Errorf("kagami: %w", errTooManyItems)
	}
	return nil
}

// checkRoom precedes adding one to so many items.
func checkRoom(items int) {
	if err := CheckLen(items + 1); err != nil {
		panic(err.Error())
	}
}

func announce[K, V any](j *journal, edit Edit[K, V]) {
	if j.hooked() {
		announceAll(j, []Edit[K, V]{edit})
	}
}

func announceAll[K, V any](j *journal, edits []Edit[K, V]) {
	if len(edits) > 0 {
		j.notify(len(edits), func(i int, hook any) { hook.(func(Edit[K, V]))(edits[i]) })
	}
}

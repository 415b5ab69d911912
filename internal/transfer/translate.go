package transfer

import "github.com/kagami/kagami/internal/wire"

// A Translator rewrites the payloads that a client made for the source, and sends to the target.
// The two may number their messages and fields differently, and their ticks are unrelated.
type Translator struct {
	messages []int            // the target's number by the source's, or -1
	slots    map[string][]int // the same for each type's slots, by the type's name
	stamped  bool             // the source keeps history
	out      []byte
}

// NewTranslator matches two schemas by name.
func NewTranslator(source, target *wire.Welcome) *Translator {
	t := &Translator{slots: map[string][]int{}}
	messages, fields := map[string]int{}, map[[2]string]int{}
	for i, name := range target.Messages {
		messages[name] = i + 1
	}
	for _, spec := range target.Types {
		for i, f := range spec.Fields {
			fields[[2]string{spec.Name, f.Name}] = wire.FirstFieldSlot + i + 1
		}
	}
	for _, name := range source.Messages {
		t.messages = append(t.messages, messages[name]-1)
	}
	for _, spec := range source.Types {
		slots := []int{wire.TransformSlot}
		for _, f := range spec.Fields {
			slots = append(slots, fields[[2]string{spec.Name, f.Name}]-1)
		}
		t.slots[spec.Name] = slots
	}
	t.stamped = source.WantsStamps()
	return t
}

// Stamped reports whether the calls and inputs that were made for the source start with a stamp.
func (t *Translator) Stamped() bool { return t.stamped }

// Message returns the target's number for one of the source's messages, if it has that.
func (t *Translator) Message(number uint64) (_ uint64, ok bool) {
	if number >= uint64(len(t.messages)) || t.messages[number] < 0 {
		return 0, false
	}
	return uint64(t.messages[number]), true
}

// Slot returns the target's number for one of the source's slots of a type, if it has that.
func (t *Translator) Slot(typeName string, slot uint64) (_ int, ok bool) {
	slots := t.slots[typeName]
	if slot >= uint64(len(slots)) || slots[slot] < 0 {
		return 0, false
	}
	return slots[slot], true
}

// Writes rewrites what follows the kind of a wire.InWrites payload, without the writes that the
// target has no object or field for. The result is valid until the next call.
func (t *Translator) Writes(r *wire.Reader, typeOf func(id uint64) string) []byte {
	for t.out = t.out[:0]; r.More(); {
		id, slot, sequence, value := r.Uvarint(), r.Uvarint(), r.Uvarint(), r.Bytes()
		if slot, ok := t.Slot(typeOf(id), slot); ok {
			t.out = wire.AppendBytes(wire.AppendUvarint(t.out, id, uint64(slot), sequence), value)
		}
	}
	return t.out
}

package state

import (
	"bytes"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// A Var is the state behind an identity.Var.
type Var[T any] struct {
	Slot
	Value T
	sent  T // the baseline: what the server last sent
}

// Set writes the value. Whether it differs from what was sent is found out at the tick's end.
func (v *Var[T]) Set(x T) {
	if v.guarded {
		v.setGuarded(x, true)
		return
	}
	v.Value = x
	if v.entity != nil {
		v.mark()
	}
}

func (v *Var[T]) setGuarded(x T, local bool) {
	v.checkAuthority()
	f, old := v.info(), v.Value
	v.Value = x
	v.mark()
	if f.KeepsEncodings {
		// old may share memory with x, and so have changed with it.
		if was, now := v.remember(v.entity, f); was != "" && was != now && encodingOf(&old) != was {
			old = restore(old, was)
		}
	}
	if same(f.Kind, &old, &x) {
		return
	}
	w := v.entity.World
	if local && f.OwnerWrites {
		w.Written(v.entity, wire.FirstFieldSlot+f.Index)
	}
	if !w.Remote {
		v.changed(f, old, x)
	}
}

func (v *Var[T]) remember(e *Entity, f *FieldInfo) (was, now string) {
	if !f.KeepsEncodings {
		return "", ""
	}
	x := e.extra()
	if x.written == nil {
		x.written = make([]string, len(e.Type.Held))
	}
	was, now = x.written[f.Index], encodingOf(&v.Value)
	x.written[f.Index] = now
	return was, now
}

func (v *Var[T]) changed(f *FieldInfo, old, now T) {
	if v.hooked() && !same(f.Kind, &old, &now) {
		v.announce(old, now)
	}
}

func (v *Var[T]) announce(old, now T) {
	v.notify(1, func(_ int, hook any) { hook.(func(old, now T))(old, now) })
}

// Contents implements Field.
func (v *Var[T]) Contents(int) any { return v.Value }

func (v *Var[T]) base(k wire.Kind) int64 {
	if k.Integer() {
		return integerOf(k, &v.sent)
	}
	return 0
}

func (v *Var[T]) rebase(e *Entity, f *FieldInfo) (err error) {
	if f.Kind != wire.KindPacked {
		v.sent = v.Value
		return nil
	}
	x := e.extra()
	if x.packed == nil {
		x.packed = make([][]byte, len(e.Type.Held))
	}
	if f.OwnerWrites {
		v.remember(e, f)
	}
	x.packed[f.Index], err = appendValue(nil, f.Kind, &v.Value, 0)
	return err
}

func (v *Var[T]) commit(b []byte, f *FieldInfo) ([]byte, error) {
	if f.Kind != wire.KindPacked && same(f.Kind, &v.Value, &v.sent) {
		return b, nil
	}
	longer, err := appendValue(b, f.Kind, &v.Value, v.base(f.Kind))
	if f.Kind != wire.KindPacked {
		v.sent = v.Value
		return longer, nil
	}
	sent, now := &v.entity.extras.packed[f.Index], longer[len(b):]
	if err != nil || bytes.Equal(*sent, now) {
		return longer[:len(b)], err
	}
	*sent = append((*sent)[:0], now...)
	return longer, nil
}

func (v *Var[T]) appendSent(b []byte, f *FieldInfo) []byte {
	if f.Kind == wire.KindPacked {
		return append(b, v.entity.extras.packed[f.Index]...)
	}
	var zero T
	if !same(f.Kind, &v.sent, &zero) {
		b = appendPlain(b, f.Kind, &v.sent)
	}
	return b
}

// Apply implements Field.
func (v *Var[T]) Apply(f *FieldInfo, r wire.Reader) wire.Reader {
	if now := readValue[T](&r, f.Kind, v.base(f.Kind), pack.FromServer); r.Err() == nil {
		v.receive(f, now)
	}
	return r
}

// Forget implements Field.
func (v *Var[T]) Forget(f *FieldInfo) {
	var zero T
	v.receive(f, zero)
}

func (v *Var[T]) receive(f *FieldInfo, now T) {
	old := v.sent
	if v.setBaseline(now); !v.predicted {
		v.changed(f, old, now)
	}
}

// setBaseline takes what the server sent. The value follows unless it is the client's to write.
func (v *Var[T]) setBaseline(now T) {
	if v.sent = now; !v.locallyOwned && !v.predicted {
		v.Value = now
	}
}

// A Write is a value that an owner asks a Var to take.
type Write struct {
	Value  any  // a pointer to it
	Finite bool // false for a float, vector or quaternion that holds NaN or an infinity
	Cost   pack.Cost
}

// Writable is the side of a Var that an owner's writes use.
type Writable interface {
	Field
	// SetLocallyOwned returns a client's copy to its baseline, and says whether the client may write it.
	// With announce, hooks hear of the value being set back.
	SetLocallyOwned(f *FieldInfo, locallyOwned, announce bool)
	// AppendWrite appends a client's value, absolute.
	AppendWrite(b []byte, f *FieldInfo) ([]byte, error)
	// DecodeWrite reads what AppendWrite wrote. The Cost is set even if it fails.
	DecodeWrite(f *FieldInfo, encoded []byte, depth int) (Write, error)
	// AcceptWrite stores on the server the Value of a Write.
	AcceptWrite(value any)

	// remember keeps the encoding of a guarded value, if the field KeepsEncodings, and returns it with the one before.
	remember(e *Entity, f *FieldInfo) (was, now string)
}

// SetLocallyOwned implements Writable.
func (v *Var[T]) SetLocallyOwned(f *FieldInfo, locallyOwned, announce bool) {
	old := v.Value
	v.Value, v.locallyOwned = v.sent, locallyOwned
	if locallyOwned && f.KeepsEncodings { // a change in place must not reach the baseline
		_, encoding := v.remember(v.entity, f)
		v.Value = restore(v.Value, encoding)
	}
	if announce {
		v.changed(f, old, v.sent)
	}
}

// AppendWrite implements Writable.
func (v *Var[T]) AppendWrite(b []byte, f *FieldInfo) ([]byte, error) {
	return appendValue(b, f.Kind, &v.Value, 0)
}

// directCost is the cost of a write that is not msgpack, beside one for each byte.
const directCost pack.Cost = 100

// DecodeWrite implements Writable.
func (v *Var[T]) DecodeWrite(f *FieldInfo, encoded []byte, depth int) (Write, error) {
	r, value, cost := wire.NewReader(encoded), new(T), directCost+pack.Cost(len(encoded))
	if f.Kind == wire.KindPacked {
		var err error
		cost, err = pack.DecodeMetered(r.Bytes(), value, depth)
		r.Fail(err)
	} else {
		*value = readValue[T](&r, f.Kind, 0, depth)
	}
	return Write{value, isFinite(f.Kind, value), cost}, r.End()
}

// AcceptWrite implements Writable.
func (v *Var[T]) AcceptWrite(value any) { v.setGuarded(*value.(*T), false) }

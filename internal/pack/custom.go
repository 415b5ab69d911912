package pack

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// customForm returns the form of a type that encodes itself, or zero.
func customForm(t reflect.Type) (form, error) {
	f, err := methodsForm(t)
	if f == 0 || t.Kind() != reflect.Struct {
		return f, err
	}
	// Methods promoted from an embedded field know nothing of its siblings.
	var embedded string
	carried := 0
	for sf := range t.Fields() {
		if sf.Name == "_" || sf.Tag.Get("msgpack") == "-" {
			continue
		}
		carried++
		inner := sf.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if own, _ := methodsForm(inner); sf.Anonymous && own == f {
			embedded = sf.Name
		}
	}
	if embedded != "" && carried > 1 {
		return 0, fmt.Errorf("the encoding of the embedded %s would drop the other fields: give that field a name", embedded)
	}
	return f, nil
}

// methodsForm ignores half of a binary or text pair, which is often there for
// logs or configuration files.
func methodsForm(t reflect.Type) (form, error) {
	writes := implements[msgpack.CustomEncoder](t) || implements[msgpack.Marshaler](t)
	reads := implements[msgpack.CustomDecoder](t) || implements[msgpack.Unmarshaler](t)
	switch {
	case writes != reads:
		return 0, fmt.Errorf("%s has a msgpack method for one direction only", t)
	case writes:
		return formMsgpack, nil
	case implements[encoding.BinaryMarshaler](t) && implements[encoding.BinaryUnmarshaler](t):
		return formBinary, nil
	case implements[encoding.TextMarshaler](t) && implements[encoding.TextUnmarshaler](t):
		return formText, nil
	}
	return 0, nil
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func (e *encoder) custom(p *plan, v reflect.Value, depth int) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("encoding %s panicked: %v (%s)", p.typ, r, panicSite())
		}
	}()
	self := addressable(v).Addr().Interface()
	if p.form == formMsgpack {
		start := len(e.out)
		if err := e.customMsgpack(self); err != nil {
			return err
		}
		if _, err := scan(e.out[start:], MaxDepth-depth); err != nil {
			return fmt.Errorf("the encoding of %s: %w", p.typ, err)
		}
		return nil
	}
	var b []byte
	if p.form == formBinary {
		b, err = self.(encoding.BinaryMarshaler).MarshalBinary()
	} else {
		b, err = self.(encoding.TextMarshaler).MarshalText()
	}
	if err != nil {
		return err
	}
	return e.binary(b)
}

// panicSite names the innermost calls of the panic that its caller has recovered.
func panicSite() string {
	const most = 4
	var pcs [16]uintptr
	var calls []string
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	for more := true; more && len(calls) < most; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.HasSuffix(f.Function, "(*encoder).custom") {
			break
		}
		if !strings.HasPrefix(f.Function, "runtime.") {
			calls = append(calls, fmt.Sprintf("%s at %s:%d", path.Base(f.Function), path.Base(f.File), f.Line))
		}
	}
	return "in " + strings.Join(calls, ", from ")
}

func (e *encoder) customMsgpack(self any) error {
	if c, ok := self.(msgpack.CustomEncoder); ok {
		defer e.resetTokens() // the method may change the encoder's options
		return c.EncodeMsgpack(e.tokens)
	}
	b, err := self.(msgpack.Marshaler).MarshalMsgpack()
	e.out = append(e.out, b...)
	return err
}

// customMsgpack gives a type's own method a copy of the next value, and
// nothing beyond it.
func (d *decoder) customMsgpack(v reflect.Value) error {
	start := d.pos
	tokens, err := d.skipValue()
	if err != nil {
		return err
	}
	d.cost += costMethod + tokens*costMethodToken + Cost(d.pos-start)*costMethodByte
	b, err := widenTimes(d.b[start:d.pos])
	if err != nil {
		return err
	}
	self := v.Addr().Interface()
	if c, ok := self.(msgpack.CustomDecoder); ok {
		return refusal(v, c.DecodeMsgpack(msgpack.NewDecoder(bytes.NewReader(b))))
	}
	return refusal(v, self.(msgpack.Unmarshaler).UnmarshalMsgpack(b))
}

// customBytes gives a copy of b to a type's binary or text method.
func customBytes(f form, v reflect.Value, b []byte) error {
	self := v.Addr().Interface()
	if f == formBinary {
		return refusal(v, self.(encoding.BinaryUnmarshaler).UnmarshalBinary(bytes.Clone(b)))
	}
	return refusal(v, self.(encoding.TextUnmarshaler).UnmarshalText(bytes.Clone(b)))
}

func refusal(v reflect.Value, err error) error {
	if err == nil {
		return nil
	}
	return malformed("%s: %w", v.Type(), err)
}

// widenTimes copies b with every time in its 12-byte form. Where the msgpack
// module wants a map and finds an extension, it reads the payload as the map's
// header, and a short time can spell a header of billions of entries. The long
// form starts with nanoseconds, whose first byte is too small to be a header.
func widenTimes(b []byte) ([]byte, error) {
	out := make([]byte, 0, len(b))
	for r := (reader{b: b}); r.left() > 0; {
		start := r.pos
		t, err := r.next()
		if err != nil {
			return nil, err
		}
		if t.kind != tokenTime {
			out = append(out, b[start:r.pos]...)
			continue
		}
		sec, nsec := splitTime(r.payload(t))
		out = append(out, msgpcode.Ext8, 12, timeExt)
		out = binary.BigEndian.AppendUint32(out, nsec)
		out = binary.BigEndian.AppendUint64(out, uint64(sec))
	}
	return out, nil
}

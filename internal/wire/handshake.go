package wire

import (
	"encoding/binary"
	"fmt"
	"time"
)

// Hello is a client's first payload.
type Hello struct {
	Current     bool // see CapCurrent
	Route       string
	GameVersion string
	Credentials []byte
	// A client that resumes has a Ticket, and says the Tick of the last frame that it has.
	Ticket Ticket
	Tick   uint64
}

// CapCurrent is the capability bit of the current profile: all that the protocol has gained
// since its first release. A server sets it if the client did. Unknown bits are ignored.
const CapCurrent = 1

func appendGreeting(b []byte, kind byte, current bool) []byte {
	if current {
		return append(b, kind, Version, CapCurrent)
	}
	return append(b, kind, Version, 0)
}

func (r *Reader) greeting(kind byte) (current bool) {
	if got := r.Byte(); got != kind {
		r.Failf("the first payload has kind %d, not %d", got, kind)
	}
	if v := r.Uvarint(); v != Version {
		r.Fail(fmt.Errorf("%w: protocol %d meets protocol %d", ErrVersion, v, Version))
	}
	return r.Uvarint()&CapCurrent != 0
}

// Append appends the payload.
func (h Hello) Append(b []byte) []byte {
	b = appendGreeting(b, InHello, h.Current)
	b = AppendBytes(AppendBytes(AppendBytes(b, h.Route), h.GameVersion), h.Credentials)
	if h.Current && h.Ticket.Valid() {
		b = binary.AppendUvarint(h.Ticket.append(b), h.Tick)
	}
	return b
}

// ParseHello reads a payload. Credentials alias it. What later versions append is ignored.
func ParseHello(payload []byte) (Hello, error) {
	if len(payload) > MaxHelloBytes {
		return Hello{}, fmt.Errorf("%w: a hello of %d bytes, past %d", ErrTooLarge, len(payload), MaxHelloBytes)
	}
	r := NewReader(payload)
	h := Hello{Current: r.greeting(InHello), Route: r.Text(), GameVersion: r.Text(), Credentials: r.Bytes()}
	if h.Current && r.More() {
		h.Ticket, h.Tick = r.ticket(), r.Uvarint()
	}
	return h, r.Err()
}

// Welcome is the server's first payload.
type Welcome struct {
	Current    bool // see CapCurrent
	TickRate   int
	Plane      uint8
	Quantum    float64
	InputBytes int // the largest payload that the server accepts
	Tick       uint64
	Scene      string
	Types      []TypeSpec
	Messages   []string
	// A session that can resume has a Ticket, good for the ResumeWindow after its link is lost.
	Ticket       Ticket
	ResumeWindow time.Duration
}

// A TypeSpec describes a replicated type.
type TypeSpec struct {
	Name       string
	OwnerMoves bool
	History    bool // the server can rewind it, and so wants a Stamp
	Fields     []FieldSpec
}

// A FieldSpec describes a synced field.
type FieldSpec struct {
	Name string
	Layout
	Audience    Access // zero: every observer
	OwnerWrites bool
}

const (
	flagOwnerWrites = 4
	flagHistory     = 8 // of a type, in the current profile
)

// Append appends the payload.
func (w *Welcome) Append(b []byte) []byte {
	b = binary.AppendUvarint(appendGreeting(b, OutWelcome, w.Current), uint64(w.TickRate))
	b = AppendFloat64(append(b, w.Plane), w.Quantum)
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(w.InputBytes)), w.Tick)
	b = binary.AppendUvarint(AppendBytes(b, w.Scene), uint64(len(w.Types)))
	for _, t := range w.Types {
		b = append(AppendBytes(b, t.Name), bitIf(t.OwnerMoves, flagOwnerWrites)|bitIf(t.History && w.Current, flagHistory))
		b = binary.AppendUvarint(b, uint64(len(t.Fields)))
		for _, f := range t.Fields {
			b = append(AppendBytes(b, f.Name), byte(f.Kind), byte(f.Key), byte(f.Value), byte(f.Audience)|bitIf(f.OwnerWrites, flagOwnerWrites))
		}
	}
	b = binary.AppendUvarint(b, uint64(len(w.Messages)))
	for _, name := range w.Messages {
		b = AppendBytes(b, name)
	}
	if w.Ticket.Valid() {
		b = binary.AppendUvarint(w.Ticket.append(b), uint64(w.ResumeWindow.Milliseconds()))
	}
	return b
}

// ParseWelcome reads a payload. What later versions append is ignored.
func ParseWelcome(payload []byte) (*Welcome, error) {
	r := NewReader(payload)
	w := &Welcome{
		Current:    r.greeting(OutWelcome),
		TickRate:   r.Below(MaxTickRate+1, "the tick rate"),
		Plane:      uint8(r.Below(2, "the plane")),
		Quantum:    r.Float64(),
		InputBytes: r.Below(MaxInputBytes+1, "the input limit"),
		Tick:       r.Uvarint(),
		Scene:      r.Text(),
	}
	if w.TickRate == 0 || !ValidQuantum(w.Quantum) {
		r.Failf("tick rate %d with quantum %v", w.TickRate, w.Quantum)
	}
	for n := r.Below(MaxSchemaNames+1, "the number of types"); n > 0 && r.Err() == nil; n-- {
		w.Types = append(w.Types, r.typeSpec(w.Current))
	}
	for n := r.Below(MaxSchemaNames+1, "the number of messages"); n > 0 && r.Err() == nil; n-- {
		w.Messages = append(w.Messages, r.Text())
	}
	if w.Current && r.More() {
		w.Ticket = r.ticket()
		w.ResumeWindow = time.Duration(r.Below(int(MaxResumeWindow.Milliseconds())+1, "the resume window")) * time.Millisecond
	}
	return w, r.Err()
}

func (r *Reader) typeSpec(current bool) TypeSpec {
	name, flags := r.Text(), r.Byte()
	t := TypeSpec{Name: name, OwnerMoves: flags&flagOwnerWrites != 0, History: current && flags&flagHistory != 0}
	for n := r.Below(MaxFields+1, "the number of fields"); n > 0 && r.Err() == nil; n-- {
		f := FieldSpec{Name: r.Text(), Layout: Layout{Kind(r.Byte()), Kind(r.Byte()), Kind(r.Byte())}}
		flags := r.Byte()
		f.Audience, f.OwnerWrites = Access(flags)&(AccessOwner|AccessTeam), flags&flagOwnerWrites != 0
		t.Fields = append(t.Fields, f)
	}
	return t
}

// ValidQuantum reports whether q may be a server's quantum.
func ValidQuantum(q float64) bool { return q >= MinQuantum && q <= MaxQuantum }

package wire

import (
	"encoding/binary"
	"fmt"
)

// A Form says what a call's Target is.
type Form uint8

// The forms of a call.
const (
	FormMessage Form = iota // no target
	FormObject              // a netId: a command, or an RPC
	FormRequest             // a request number: a request, or its reply
	FormFailure             // a request number: the body is a code and a text

	formBits = 2
)

// A Call is a typed message with its addressing.
type Call struct {
	Form    Form
	Message uint64 // an index into the server's messages
	Target  uint64
	Body    []byte
}

// AppendHead appends all of the call but its length-prefixed body.
func (c Call) AppendHead(b []byte) []byte {
	b = binary.AppendUvarint(b, c.Message<<formBits|uint64(c.Form))
	if c.Form != FormMessage {
		b = binary.AppendUvarint(b, c.Target)
	}
	return b
}

// Append appends the call.
func (c Call) Append(b []byte) []byte { return AppendBytes(c.AppendHead(b), c.Body) }

// Call reads a call. Its Body aliases the input.
func (r *Reader) Call() Call {
	head := r.Uvarint()
	c := Call{Form: Form(head & (1<<formBits - 1)), Message: head >> formBits}
	if c.Form != FormMessage {
		c.Target = r.Uvarint()
	}
	c.Body = r.Bytes()
	return c
}

// Failure reads the body of a call of FormFailure. The text aliases it.
func (c Call) Failure() (code int32, text []byte, err error) {
	r := NewReader(c.Body)
	if code, text = int32(r.Varint()), r.Rest(); r.Err() != nil {
		err = fmt.Errorf("the failure of request %d: %w", c.Target, r.Err())
	}
	return code, text, err
}

// Package transfer holds what two servers say to each other to move a player. docs/transfers.md
// describes the same bytes in prose.
//
// The source asks, and the target answers. Every message may be lost, repeated or late.
package transfer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/kagami/kagami/internal/wire"
)

const (
	magic = "KGTR"
	// Version is that of the messages that this build writes.
	Version = 1
	// MaxBytes bounds a message. It is hundreds of thousands of ordinary objects.
	MaxBytes = 64 << 20
)

// A Step is what a message asks for, or answers.
type Step uint8

// The steps. A transfer takes the first three in order, or ends with Cancel in place of Commit.
const (
	Offer   Step = iota + 1 // keep a place for a client; the body is Terms
	Prepare                 // check and keep the frozen player; the body is a Player
	Commit                  // run it; the body is a Handover
	Cancel
)

// An ID names one transfer. The source picks it at random.
type ID [16]byte

// A Message is a request or its answer.
type Message struct {
	Step   Step
	Answer bool
	ID     ID
	// Ticket is the target's, from its answer to the offer on. An answer without one is a refusal.
	Ticket wire.Ticket
	// Body is the step's request, or a refusal's text.
	Body []byte
}

const answerBit = 0x80

// Bytes encodes the message.
func (m Message) Bytes() []byte {
	kind := byte(m.Step)
	if m.Answer {
		kind |= answerBit
	}
	b := append([]byte(magic), Version, kind)
	b = append(append(append(b, m.ID[:]...), m.Ticket[:]...), m.Body...)
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// Parse decodes a message, whose Body is a copy.
func Parse(b []byte) (m Message, err error) {
	const head, tail = len(magic) + 2 + len(m.ID) + len(m.Ticket), crc32.Size
	switch {
	case !bytes.HasPrefix(b, []byte(magic)):
		return m, errors.New("the bytes are not a message of a transfer")
	case len(b) > len(magic) && b[len(magic)] != Version:
		return m, fmt.Errorf("the message has version %d, and this server reads version %d", b[len(magic)], Version)
	case len(b) > MaxBytes:
		return m, fmt.Errorf("the message has %d bytes, past %d", len(b), MaxBytes)
	case len(b) < head+tail || crc32.ChecksumIEEE(b[:len(b)-tail]) != binary.LittleEndian.Uint32(b[len(b)-tail:]):
		return m, errors.New("the message is cut off or damaged")
	}
	r := wire.NewReader(b[len(magic)+1 : len(b)-tail])
	kind := r.Byte()
	if m.Step, m.Answer = Step(kind&^answerBit), kind&answerBit != 0; m.Step < Offer || m.Step > Cancel {
		return Message{}, fmt.Errorf("the message has the unknown step %d", m.Step)
	}
	m.ID, m.Ticket, m.Body = ID(r.Take(uint64(len(m.ID)))), wire.Ticket(r.Take(uint64(len(m.Ticket)))), bytes.Clone(r.Rest())
	return m, nil
}

package wire

import (
	"encoding/binary"
	"time"
)

// Limits on a transfer that are part of the protocol.
const (
	MaxTransferTimeout = time.Minute
	MaxPlaceBytes      = 4 << 10 // of an address, and of a route
	MaxStayBytes       = 200     // of the reason in an InStay, which fits the least input limit
)

// A Transfer ends the client's transfer, if it has one. With a Ticket it starts another.
type Transfer struct {
	Number         uint64 // what the client's answer quotes
	Ticket         Ticket
	Address, Route string
	Timeout        time.Duration // how long to wait for the target once the source is gone
}

// Transfer adds the section.
func (s *Sections) Transfer(t *Transfer) {
	b := t.Ticket.append(binary.AppendUvarint(s.byTag[SectionTransfer], t.Number))
	if t.Ticket.Valid() {
		b = binary.AppendUvarint(AppendBytes(AppendBytes(b, t.Address), t.Route), uint64(t.Timeout.Milliseconds()))
	}
	s.byTag[SectionTransfer] = b
}

func (r *Reader) transfer() *Transfer {
	t := &Transfer{Number: r.Uvarint(), Ticket: r.ticket()}
	if t.Ticket.Valid() {
		t.Address, t.Route = r.Text(), r.Text()
		t.Timeout = time.Duration(r.Below(int(MaxTransferTimeout.Milliseconds())+1, "a transfer's time-out")) * time.Millisecond
	}
	if max(len(t.Address), len(t.Route)) > MaxPlaceBytes {
		r.Failf("a transfer's address or route is over %d bytes", MaxPlaceBytes)
	}
	return t
}

// AppendFollow appends an InFollow payload. tick is that of the client's latest frame.
func AppendFollow(b []byte, number, tick uint64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(append(b, InFollow), number), tick)
}

// AppendStay appends an InStay payload.
func AppendStay(b []byte, number uint64, reason string) []byte {
	return AppendBytes(binary.AppendUvarint(append(b, InStay), number), reason[:min(len(reason), MaxStayBytes)])
}

// AppendRelayed appends an OutRelayed payload.
func AppendRelayed(b []byte, tick uint64, frame []byte) []byte {
	return append(binary.AppendUvarint(append(b, OutRelayed), tick), frame...)
}

// Renumber makes the Decoder give the frame of the server's tick the number as, and count on from there.
func (d *Decoder) Renumber(tick, as uint64) { d.shift = as - tick }

// ServerTick returns the server's number for a Frame's tick.
func (d *Decoder) ServerTick(tick uint64) uint64 { return tick - d.shift }

// SetPlayer gives a frame a player section.
func (f *Frame) SetPlayer(id uint64) { f.Player, f.sections = id, f.sections|1<<SectionPlayer }

// SetPending gives a frame a count of pending spawns.
func (f *Frame) SetPending(n int) { f.Pending, f.sections = n, f.sections|1<<SectionPending }

package save

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/kagami/kagami/internal/wire"
)

const (
	// The first and last bytes of the magic show a transfer that took the file for text.
	magic   = "\x89KAGAMI\n"
	version = 1
	// HeaderBytes is the size of the header, in this version and every later one.
	HeaderBytes = 44
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Header says which of the bytes after it count. Changes are added to a file by writing them
// after those, and then replacing the header.
type Header struct {
	length          uint64
	chain, sequence uint64 // of the last part
	checksum        uint32 // of the parts
}

// End returns the size of the header and its parts.
func (h Header) End() int64 { return HeaderBytes + int64(h.length) }

// Bytes returns the header as it is stored.
func (h Header) Bytes() []byte {
	le := binary.LittleEndian
	b := le.AppendUint32([]byte(magic), version)
	b = le.AppendUint32(le.AppendUint64(le.AppendUint64(le.AppendUint64(b, h.length), h.chain), h.sequence), h.checksum)
	return le.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// ParseHeader reads the start of b, which is all of a snapshot or at least HeaderBytes of it.
func ParseHeader(b []byte) (Header, error) {
	le := binary.LittleEndian
	known := bytes.HasPrefix([]byte(magic), b[:min(len(b), len(magic))])
	whole := len(b) >= HeaderBytes
	// With the right magic in its place, the checksum tells a damaged magic from a foreign file.
	sound := whole && le.Uint32(b[40:]) == crc32.Update(crc32.Checksum([]byte(magic), castagnoli), castagnoli, b[len(magic):40])
	switch {
	case !known && !sound:
		return Header{}, fmt.Errorf("%w: it starts with %q", ErrForeign, b[:min(len(b), len(magic))])
	case !whole:
		return Header{}, fmt.Errorf("%w: it has only %d bytes", ErrTruncated, len(b))
	case !known || !sound:
		return Header{}, fmt.Errorf("%w: the checksum of its header is wrong", ErrDamaged)
	case le.Uint32(b[8:]) > version:
		return Header{}, fmt.Errorf("%w: its format is %d, and this one reads %d", ErrNewer, le.Uint32(b[8:]), version)
	case le.Uint32(b[8:]) == 0 || le.Uint64(b[12:]) > math.MaxInt64-HeaderBytes:
		return Header{}, fmt.Errorf("%w: its header is out of range", ErrDamaged)
	}
	return Header{length: le.Uint64(b[12:]), chain: le.Uint64(b[20:]), sequence: le.Uint64(b[28:]), checksum: le.Uint32(b[36:])}, nil
}

// CheckSize returns an error if size bytes cannot hold what the header describes.
func (h Header) CheckSize(size int64) error {
	if size < h.End() {
		return fmt.Errorf("%w: it has %d of its %d bytes", ErrTruncated, size, h.End())
	}
	// What follows a tracked world is the trace of an append that did not finish.
	if size > h.End() && h.chain == 0 {
		return fmt.Errorf("%w: %d bytes follow its end", ErrDamaged, size-h.End())
	}
	return nil
}

func (h Header) with(s *Snapshot, part []byte) Header {
	return Header{h.length + uint64(len(part)), s.chain, s.sequence, crc32.Update(h.checksum, castagnoli, part)}
}

// Extend returns what to store at h.End() to add changes, and the header that then replaces h.
func (h Header) Extend(changes *Snapshot) (Header, []byte, error) {
	if err := changes.follows(h.chain, h.sequence); err != nil {
		return h, nil, err
	}
	part := changes.appendPart(nil)
	return h.with(changes, part), part, nil
}

// Bytes returns the snapshot as it is stored.
func (s *Snapshot) Bytes() []byte {
	b := s.appendPart(make([]byte, HeaderBytes, 1024+len(s.records)))
	copy(b, Header{}.with(s, b[HeaderBytes:]).Bytes())
	return b
}

// Parse reads a stored snapshot, with any changes that were added to it. It keeps b.
func Parse(b []byte) (*Snapshot, error) {
	h, err := ParseHeader(b)
	if err == nil {
		err = h.CheckSize(int64(len(b)))
	}
	if err != nil {
		return nil, err
	}
	body := b[HeaderBytes:h.End()]
	if crc32.Checksum(body, castagnoli) != h.checksum {
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	s, err := h.parseParts(body)
	if err != nil && !errors.Is(err, ErrNewer) {
		err = fmt.Errorf("%w: %s", ErrDamaged, err.Error())
	}
	return s, err
}

func (h Header) parseParts(body []byte) (*Snapshot, error) {
	var parts []*Snapshot
	for r := wire.NewReader(body); r.More() || parts == nil; {
		part := readPart(&r)
		if r.Err() != nil {
			return nil, r.Err()
		}
		if err := part.checkRecords(); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	for i, part := range parts {
		part.chain, part.sequence = h.chain, h.sequence-uint64(len(parts)-1-i)
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return Merge(parts[0], parts[1:])
}

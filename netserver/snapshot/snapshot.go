package snapshot

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/kagami/kagami/internal/save"
)

// The reasons for which a snapshot is refused. Test for them with errors.Is.
var (
	ErrForeign   = save.ErrForeign   // the bytes are not a snapshot
	ErrTruncated = save.ErrTruncated // their end is missing
	ErrDamaged   = save.ErrDamaged   // a checksum is wrong, or they make no sense
	ErrNewer     = save.ErrNewer     // a later version of Kagami wrote them
	ErrSchema    = save.ErrSchema    // a saved type or field would be lost
	ErrCollision = save.ErrCollision // the server has, or has had, another object with one of the netIds
	ErrSequence  = save.ErrSequence  // changes do not come right after the snapshot that they are added to
)

var errNil = errors.New("kagami: the snapshot is nil")

// A Snapshot is some objects at one moment, or what [Saver.Changes] captured. It shares nothing
// with the world and never changes, so any goroutine may use it.
type Snapshot save.Snapshot

func wrap(s *save.Snapshot, err error) (*Snapshot, error) { return (*Snapshot)(s), err }

func (s *Snapshot) inner() *save.Snapshot { return (*save.Snapshot)(s) }

// Len returns the number of objects in the snapshot.
func (s *Snapshot) Len() int { return s.inner().Len() }

// Time returns what its server's Time was. A new server counts from zero again.
func (s *Snapshot) Time() time.Duration { return s.inner().Time() }

// Bytes returns the snapshot as [Snapshot.WriteFile] stores it, for a database or a message.
func (s *Snapshot) Bytes() []byte { return s.inner().Bytes() }

// Parse reads what [Snapshot.Bytes] returned, or the contents of a file. It keeps no part of data.
func Parse(data []byte) (*Snapshot, error) { return wrap(save.Parse(bytes.Clone(data))) }

// WriteJSON writes the snapshot for people and their tools to read. It cannot be loaded again.
func (s *Snapshot) WriteJSON(w io.Writer) error { return s.inner().WriteJSON(w) }

// Merge returns a world as it is after the changes that were captured next, which must be in
// order and without a gap. Later changes can follow the result.
func Merge(world *Snapshot, changes ...*Snapshot) (*Snapshot, error) {
	if world == nil {
		return nil, errNil
	}
	inner := make([]*save.Snapshot, len(changes))
	for i, s := range changes {
		if inner[i] = s.inner(); s == nil {
			return nil, errNil
		}
	}
	return wrap(save.Merge(world.inner(), inner))
}

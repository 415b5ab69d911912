package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/netserver"
)

const reservation = "%d-%d.ids"

// ReserveIDs returns count netIds for netserver.Config.IDs, which it has never returned before
// for that folder. They are noted there, in the name of an empty file, before it returns. So a
// server that calls it at each start never uses an id again, however the last one ended.
//
// The ids are from within, whose zero value is all of them: give a part to each machine that has
// its own folder. The processes of one machine can share a folder, which is made if need be.
// When within is used up, the error is netserver.ErrNoIDs.
func ReserveIDs(dir string, within netserver.IDRange, count uint64) (netserver.IDRange, error) {
	if within == (netserver.IDRange{}) {
		within = netserver.IDRange{First: 1, Last: objects.MaxID}
	}
	if within.First < 1 || within.First > within.Last || within.Last > objects.MaxID || count == 0 {
		return netserver.IDRange{}, fmt.Errorf("kagami: reserving %d netIds within %+v: it needs a count, and 1 <= First <= Last <= %d", count, within, uint64(objects.MaxID))
	}
	err := makeDir(dir)
	for err == nil {
		var r objects.Span
		var won bool
		if r, won, err = reserve(dir, objects.Span{First: uint64(within.First), Last: uint64(within.Last)}, count); won && err == nil {
			return netserver.IDRange{First: identity.NetID(r.First), Last: identity.NetID(r.Last)}, nil
		}
	}
	return netserver.IDRange{}, fmt.Errorf("reserving %d netIds in %s: %w", count, dir, err)
}

// makeDir is os.MkdirAll that outlasts a power cut.
func makeDir(dir string) error {
	dir = filepath.Clean(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncDir(filepath.Dir(dir))
}

// reserve makes one attempt, without a lock. It looks again after making its file, so of two
// that overlap at least one sees the other, and gives way.
func reserve(dir string, within objects.Span, count uint64) (r objects.Span, won bool, err error) {
	taken, err := reserved(dir)
	if err != nil {
		return r, false, err
	}
	r.First = within.First
	for _, other := range taken {
		if other.Overlaps(within) {
			r.First = max(r.First, min(other.Last, within.Last)+1)
		}
	}
	if count > within.Last+1-r.First {
		return r, false, netserver.ErrNoIDs
	}
	r.Last = r.First + count - 1
	f, err := os.OpenFile(filepath.Join(dir, fmt.Sprintf(reservation, r.First, r.Last)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return r, false, nil
	} else if err != nil {
		return r, false, err
	}
	if err := errors.Join(f.Sync(), f.Close(), syncDir(dir)); err != nil {
		return r, false, err
	}
	taken, err = reserved(dir)
	for _, other := range taken {
		if other != r && other.Overlaps(r) {
			return r, false, err
		}
	}
	return r, true, err
}

func reserved(dir string) (taken []objects.Span, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		var r objects.Span
		if _, err := fmt.Sscanf(entry.Name(), reservation, &r.First, &r.Last); err == nil {
			taken = append(taken, r)
		}
	}
	return taken, err
}

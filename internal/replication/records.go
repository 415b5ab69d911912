package replication

import (
	"encoding/binary"
	"slices"
)

// records holds the tick's shared records in one profile: at most one for each object.
type records struct {
	byHandle []record
	workers  []recordWorker
}

type recordWorker struct {
	handles []int32
	long    []byte
	_       [64]byte // keeps workers off each other's cache lines
}

// Most records are a few bytes long. Copying a fixed number of bytes and then counting only the
// real ones beats a call to memmove, which branches on the length.
const recordRoom = 16

// A record is one object's changes of this tick, with their length in its last byte.
// If that says long, it holds a worker's number and a span of that worker's long records.
type record [recordRoom]byte

const long = 255

type span struct{ start, end uint32 }

// set stores an object's record. Workers may call it at once, each for its own objects.
func (rs *records) set(worker int, h int32, changes []byte) {
	rs.workers[worker].handles = append(rs.workers[worker].handles, h)
	rs.replace(worker, h, changes)
}

// replace is set for an object that has a record already.
func (rs *records) replace(worker int, h int32, changes []byte) {
	w, r := &rs.workers[worker], &rs.byHandle[h]
	if len(changes) < recordRoom {
		*r = record(slices.Grow(changes, recordRoom)[:recordRoom])
		r[recordRoom-1] = byte(len(changes))
		return
	}
	binary.LittleEndian.PutUint32(r[0:], uint32(worker))
	binary.LittleEndian.PutUint32(r[4:], uint32(len(w.long)))
	w.long = append(w.long, changes...)
	binary.LittleEndian.PutUint32(r[8:], uint32(len(w.long)))
	r[recordRoom-1] = long
}

func (rs *records) longRecord(r *record) []byte {
	w := &rs.workers[binary.LittleEndian.Uint32(r[0:])]
	return w.long[binary.LittleEndian.Uint32(r[4:]):binary.LittleEndian.Uint32(r[8:])]
}

func (rs *records) size(h int32) int {
	r := &rs.byHandle[h]
	if r[recordRoom-1] == long {
		return len(rs.longRecord(r))
	}
	return int(r[recordRoom-1])
}

// bytes returns an object's record, which may be empty.
func (rs *records) bytes(h int32) []byte {
	r := &rs.byHandle[h]
	if r[recordRoom-1] == long {
		return rs.longRecord(r)
	}
	return r[:r[recordRoom-1]]
}

// all yields the objects that have a record.
func (rs *records) all(yield func(h int32) bool) {
	for i := range rs.workers {
		for _, h := range rs.workers[i].handles {
			if !yield(h) {
				return
			}
		}
	}
}

// appendLists appends the same objects, in one list for each worker.
func (rs *records) appendLists(lists [][]int32) [][]int32 {
	for i := range rs.workers {
		lists = append(lists, rs.workers[i].handles)
	}
	return lists
}

// appendRecord may write to the recordRoom bytes after b, which must have room for them.
func (rs *records) appendRecord(b []byte, h int32) []byte {
	r := &rs.byHandle[h]
	if r[recordRoom-1] == long {
		return append(b, rs.longRecord(r)...)
	}
	*(*record)(b[len(b) : len(b)+recordRoom]) = *r
	return b[:len(b)+int(r[recordRoom-1])]
}

// appendEach appends the records of those objects that have one.
func (rs *records) appendEach(b []byte, handles []int32) []byte {
	byHandle := rs.byHandle
	for _, h := range handles {
		if r, n := &byHandle[h], len(b); r[recordRoom-1] != long && n+recordRoom <= cap(b) {
			*(*record)(b[n : n+recordRoom]) = *r
			b = b[:n+int(r[recordRoom-1])]
		} else {
			b = rs.appendRecord(slices.Grow(b, recordRoom), h)
		}
	}
	return b
}

func (rs *records) reset() {
	for i := range rs.workers {
		w := &rs.workers[i]
		for _, h := range w.handles {
			rs.byHandle[h][recordRoom-1] = 0
		}
		w.handles, w.long = w.handles[:0], w.long[:0]
	}
}

package replication

import (
	"encoding/binary"
	"slices"

	"github.com/kagami/kagami/internal/aoi"
)

// records holds the tick's shared records: one for each changed object, and for each of the
// index's groups a block, which is the records of the members that stayed in it, end to end.
// A frame is mostly copies of blocks.
type records struct {
	byHandle []record
	workers  []recordWorker
	changed  [][]int32 // what changedLists returns

	blocks     []span // of blockBytes, by group
	blockBytes []byte
	filled     []int32 // the groups that have a block
}

type recordWorker struct {
	handles []int32
	long    []byte
	_       [64]byte // keeps workers off each other's cache lines
}

// Most records and blocks are a few bytes long. Copying a fixed number of bytes and then
// counting only the real ones beats a call to memmove, which branches on the length.
const (
	recordRoom = 16
	blockRoom  = 32
)

// A record is one object's changes of this tick, with their length in its last byte.
// If that says long, it holds a worker's number and a span of that worker's long records.
type record [recordRoom]byte

const long = 255

type span struct{ start, end uint32 }

// set stores an object's record. Workers may call it at once, each for its own objects.
func (rs *records) set(worker int, h int32, changes []byte) {
	w, r := &rs.workers[worker], &rs.byHandle[h]
	w.handles = append(w.handles, h)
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

// changedLists returns the same objects, in one list for each worker.
func (rs *records) changedLists() [][]int32 {
	for i := range rs.workers {
		rs.changed[i] = rs.workers[i].handles
	}
	return rs.changed
}

// joinBlocks lays out the blocks in one arena.
func (rs *records) joinBlocks(ix *aoi.Index) {
	rs.blocks = append(rs.blocks, make([]span, ix.Groups()-len(rs.blocks))...)
	for h := range rs.all {
		if group, stayed := ix.GroupOf(h); stayed {
			block := &rs.blocks[group]
			if block.end == 0 {
				rs.filled = append(rs.filled, group)
			}
			block.end += uint32(rs.size(h))
		}
	}
	var size uint32
	for _, group := range rs.filled {
		block := &rs.blocks[group]
		*block, size = span{size, size}, size+block.end+recordRoom
	}
	rs.blockBytes = slices.Grow(rs.blockBytes[:0], int(size)+blockRoom)[:size+blockRoom]
	for h := range rs.all {
		if group, stayed := ix.GroupOf(h); stayed {
			block := &rs.blocks[group]
			block.end = uint32(len(rs.appendRecord(rs.blockBytes[:block.end], h)))
		}
	}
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

// appendFor appends the record of each object that o held before and still holds.
func (rs *records) appendFor(b []byte, o *aoi.Observer) []byte {
	for groups := o.SteadyGroups(); len(groups) > 0; groups = groups[min(len(groups), blockBatch):] {
		b = rs.appendBlocks(b, groups[:min(len(groups), blockBatch)])
	}
	byHandle := rs.byHandle
	for _, h := range o.Kept() {
		if r, n := &byHandle[h], len(b); r[recordRoom-1] != long && n+recordRoom <= cap(b) {
			*(*record)(b[n : n+recordRoom]) = *r
			b = b[:n+int(r[recordRoom-1])]
		} else {
			b = rs.appendRecord(slices.Grow(b, recordRoom), h)
		}
	}
	return b
}

const blockBatch = 64

// appendBlocks first sifts out the empty blocks, without a branch, since any of them may be.
func (rs *records) appendBlocks(b []byte, groups []int32) []byte {
	var filled [blockBatch]span
	var count uint32
	blocks, arena := rs.blocks, rs.blockBytes
	for _, group := range groups {
		block := blocks[group]
		filled[count%blockBatch] = block
		count += (block.start - block.end) >> 31
	}
	for _, block := range filled[:count] {
		if n := len(b); block.end-block.start <= blockRoom && n+blockRoom <= cap(b) {
			*(*[blockRoom]byte)(b[n : n+blockRoom]) = [blockRoom]byte(arena[block.start:])
			b = b[:n+int(block.end-block.start)]
		} else {
			b = append(b, arena[block.start:block.end]...)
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
	for _, group := range rs.filled {
		rs.blocks[group] = span{}
	}
	rs.filled = rs.filled[:0]
}

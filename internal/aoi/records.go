package aoi

import (
	"encoding/binary"
	"slices"
)

// Most records and blocks are a few bytes long. Copying a fixed number of bytes and then
// counting only the real ones beats a call to memmove, which branches on the length.
const (
	recordRoom = 16
	blockRoom  = 32
)

// A record is one object's changes of this tick, with their length in its last byte.
// If that says long, it holds a worker's number and a span of that worker's longRecords.
type record [recordRoom]byte

const long = 255

type span struct{ start, end uint32 }

// SetRecord gives this tick's changes of an object, before Settle, for AppendRecords to hand
// out. Workers may call it at once, each for its own objects.
func (ix *Index) SetRecord(workerIndex int, h int32, changes []byte) {
	w, r := &ix.workers[workerIndex], &ix.records[h]
	w.recorded = append(w.recorded, h)
	if len(changes) < recordRoom {
		*r = record(slices.Grow(changes, recordRoom)[:recordRoom])
		r[recordRoom-1] = byte(len(changes))
		return
	}
	binary.LittleEndian.PutUint32(r[0:], uint32(workerIndex))
	binary.LittleEndian.PutUint32(r[4:], uint32(len(w.longRecords)))
	w.longRecords = append(w.longRecords, changes...)
	binary.LittleEndian.PutUint32(r[8:], uint32(len(w.longRecords)))
	r[recordRoom-1] = long
}

func (ix *Index) longRecord(r *record) []byte {
	w := &ix.workers[binary.LittleEndian.Uint32(r[0:])]
	return w.longRecords[binary.LittleEndian.Uint32(r[4:]):binary.LittleEndian.Uint32(r[8:])]
}

// Tally calls add with the bytes that this tick's records come to for their observers, in
// pieces, and at no more cost than AppendRecords. It counts watchers as if they were sent them.
func (ix *Index) Tally(add func(h int32, bytes int)) {
	for h := range ix.recordedObjects {
		if it := &ix.items[h]; !it.arrived {
			add(h, ix.recordSize(h)*len(it.group.subs))
		}
	}
	for o := range ix.WithEvents {
		for _, h := range o.events[:o.entered] {
			add(h, ix.recordSize(h))
		}
	}
}

func (ix *Index) recordSize(h int32) int {
	r := &ix.records[h]
	if r[recordRoom-1] == long {
		return len(ix.longRecord(r))
	}
	return int(r[recordRoom-1])
}

func (ix *Index) recordedObjects(yield func(h int32) bool) {
	for i := range ix.workers {
		for _, h := range ix.workers[i].recorded {
			if !yield(h) {
				return
			}
		}
	}
}

// notesPages reports whether pages say which members have records. Without tests or trackers
// that is not worth it, since page masks then hold only the odd owned or pinned object.
func (ix *Index) notesPages() bool { return ix.tests || len(ix.trackers) > 0 }

// layBlocks joins the records of each group's members that stayed, in one arena.
func (ix *Index) layBlocks() {
	pages := ix.notesPages()
	for h := range ix.recordedObjects {
		it := &ix.items[h]
		if it.arrived {
			continue
		}
		if pages {
			it.page.recorded |= 1 << it.slot
			ix.occupy(it.page)
		}
		block := &ix.blocks[it.groupID]
		if block.end == 0 {
			ix.blocked = append(ix.blocked, it.groupID)
		}
		block.end += uint32(ix.recordSize(h))
	}
	var size uint32
	for _, id := range ix.blocked {
		block := &ix.blocks[id]
		*block, size = span{size, size}, size+block.end+recordRoom
	}
	ix.blockBytes = slices.Grow(ix.blockBytes[:0], int(size)+blockRoom)[:size+blockRoom]
	for h := range ix.recordedObjects {
		if it := &ix.items[h]; !it.arrived {
			block := &ix.blocks[it.groupID]
			block.end = uint32(len(ix.appendRecord(ix.blockBytes[:block.end], h)))
		}
	}
}

// appendRecord may write to the recordRoom bytes after b, which must have room for them.
func (ix *Index) appendRecord(b []byte, h int32) []byte {
	r := &ix.records[h]
	if r[recordRoom-1] == long {
		return append(b, ix.longRecord(r)...)
	}
	*(*record)(b[len(b) : len(b)+recordRoom]) = *r
	return b[:len(b)+int(r[recordRoom-1])]
}

// AppendRecords appends this tick's record of each object that o held before and still holds.
func (ix *Index) AppendRecords(b []byte, o *Observer) []byte {
	for groups := o.groups[:o.steady]; len(groups) > 0; groups = groups[min(len(groups), blockBatch):] {
		b = ix.appendBlocks(b, groups[:min(len(groups), blockBatch)])
	}
	if !o.eventful {
		return b
	}
	records := ix.records
	for _, h := range o.events[:o.entered] {
		if r, n := &records[h], len(b); r[recordRoom-1] != long && n+recordRoom <= cap(b) {
			*(*record)(b[n : n+recordRoom]) = *r
			b = b[:n+int(r[recordRoom-1])]
		} else {
			b = ix.appendRecord(slices.Grow(b, recordRoom), h)
		}
	}
	return b
}

const blockBatch = 64

// appendBlocks first sifts out the empty blocks, without a branch, since any of them may be.
func (ix *Index) appendBlocks(b []byte, groups []int32) []byte {
	var filled [blockBatch]span
	var count uint32
	blocks, arena := ix.blocks, ix.blockBytes
	for _, id := range groups {
		block := blocks[id]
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

func (ix *Index) forgetRecords() {
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, h := range w.recorded {
			ix.records[h][recordRoom-1] = 0
		}
		w.recorded, w.longRecords = w.recorded[:0], w.longRecords[:0]
	}
	for _, id := range ix.blocked {
		ix.blocks[id] = span{}
	}
	ix.blocked = ix.blocked[:0]
}

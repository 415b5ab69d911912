package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/wire"
)

// blocks holds a block for each of the index's groups: the records of the members that stayed in
// it, end to end, and then one run of their updates. A frame is mostly copies of blocks.
type blocks struct {
	spans  []span // of arena, by group
	runs   []run  // by group
	arena  []byte
	filled []int32 // the groups that have a block
}

type run struct {
	count, bits uint32
	wire.SortedRun
}

// blockRoom is to a block what recordRoom is to a record.
const blockRoom = 4 * recordRoom

// join lays out the blocks in one arena. updated is in order of handle.
func (bl *blocks) join(ix *aoi.Index, rs *records, updates []wire.Packed, updated []member, aliasBits uint) {
	bl.spans, bl.runs = grown(bl.spans, ix.Groups()), grown(bl.runs, ix.Groups())
	bl.measure(ix, rs, updates, updated)
	var size uint32
	for _, group := range bl.filled {
		block, run := &bl.spans[group], &bl.runs[group]
		*block, size = span{size, size}, size+block.end+recordRoom
		if run.count > 0 {
			size += uint32(wire.SortedRunRoom(run.count, uint(run.bits), aliasBits))
		}
	}
	bl.arena = slices.Grow(bl.arena[:0], int(size)+blockRoom)[:size+blockRoom]
	for h := range rs.all {
		if group, stayed := ix.GroupOf(h); stayed {
			block := &bl.spans[group]
			block.end = uint32(len(rs.appendRecord(bl.arena[:block.end], h)))
		}
	}
	if len(updated) > 0 {
		bl.writeRuns(updates, updated, aliasBits)
	}
}

// measure notes the bytes of each block's records in its span's end, and what its run will hold.
func (bl *blocks) measure(ix *aoi.Index, rs *records, updates []wire.Packed, updated []member) {
	for _, m := range updated {
		run := &bl.runs[m.group]
		if run.count == 0 {
			bl.filled = append(bl.filled, m.group)
		}
		run.count, run.bits = run.count+1, run.bits+uint32(updates[m.handle].Len())
	}
	for h := range rs.all {
		if group, stayed := ix.GroupOf(h); stayed {
			block := &bl.spans[group]
			if block.end|bl.runs[group].count == 0 {
				bl.filled = append(bl.filled, group)
			}
			block.end += uint32(rs.size(h))
		}
	}
}

func (bl *blocks) writeRuns(updates []wire.Packed, updated []member, aliasBits uint) {
	for _, group := range bl.filled {
		if run := &bl.runs[group]; run.count > 0 {
			run.Start(bl.arena, bl.spans[group].end, run.count, aliasBits)
		}
	}
	for _, m := range updated {
		bl.runs[m.group].Add(bl.arena, uint32(m.handle), updates[m.handle])
	}
	for _, group := range bl.filled {
		if run := &bl.runs[group]; run.count > 0 {
			bl.spans[group].end = run.End()
		}
	}
}

const blockBatch = 64

// appendEach appends the blocks of some groups.
func (bl *blocks) appendEach(b []byte, groups []int32) []byte {
	for ; len(groups) > 0; groups = groups[min(len(groups), blockBatch):] {
		b = bl.appendBatch(b, groups[:min(len(groups), blockBatch)])
	}
	return b
}

// appendBatch first sifts out the empty blocks, without a branch, since any of them may be.
func (bl *blocks) appendBatch(b []byte, groups []int32) []byte {
	var filled [blockBatch]span
	var count uint32
	spans, arena := bl.spans, bl.arena
	for _, group := range groups {
		block := spans[group]
		filled[count%blockBatch] = block
		count += (block.start - block.end) >> 31
	}
	for _, block := range filled[:count] {
		if n := len(b); block.end-block.start <= blockRoom && n+blockRoom <= cap(b) {
			// The compiler calls memmove for anything larger than a record.
			to, from := (*[blockRoom]byte)(b[n:n+blockRoom]), (*[blockRoom]byte)(arena[block.start:])
			*(*record)(to[0*recordRoom:]) = record(from[0*recordRoom:])
			*(*record)(to[1*recordRoom:]) = record(from[1*recordRoom:])
			*(*record)(to[2*recordRoom:]) = record(from[2*recordRoom:])
			*(*record)(to[3*recordRoom:]) = record(from[3*recordRoom:])
			b = b[:n+int(block.end-block.start)]
		} else {
			b = append(b, arena[block.start:block.end]...)
		}
	}
	return b
}

func (bl *blocks) reset() {
	for _, group := range bl.filled {
		bl.spans[group], bl.runs[group] = span{}, run{}
	}
	bl.filled = bl.filled[:0]
}

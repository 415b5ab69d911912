// Package resume holds what a server and a client both need to carry a session over to a new
// link: the log of what the other side may not have, and the rule for when a link is lost.
package resume

import (
	"cmp"
	"iter"
	"slices"
)

// A Log keeps numbered payloads until the other side has acknowledged them. The zero Log is empty.
type Log struct {
	entries []entry
	data    []byte
	first   int    // the entries before it are acknowledged, and wait to be cut off
	acked   uint64 // the number of the last of those
}

type entry struct {
	number uint64
	start  int // in data
}

// Append copies a payload, whose number is above all before it.
func (l *Log) Append(number uint64, payload []byte) {
	l.entries, l.data = append(l.entries, entry{number, len(l.data)}), append(l.data, payload...)
}

// Acknowledge drops the payloads up to number.
func (l *Log) Acknowledge(number uint64) {
	if i := l.after(number); i > l.first {
		l.first, l.acked = i, l.entries[i-1].number
	}
	start := l.start(l.first)
	if l.first == 0 || start < len(l.data)-start {
		return
	}
	l.entries, l.data, l.first = cut(l.entries, l.first), cut(l.data, start), 0
	for i := range l.entries {
		l.entries[i].start -= start
	}
}

// cut removes the first n items, and gives up the room that only a burst needed.
func cut[T any](list []T, n int) []T {
	if cap(list) > 4*len(list) {
		return slices.Clone(list[n:])
	}
	return list[:copy(list, list[n:])]
}

// Acknowledged returns the number of the last payload that was dropped, or 0.
func (l *Log) Acknowledged() uint64 { return l.acked }

// After yields the payloads with a higher number. The log must not change meanwhile.
func (l *Log) After(number uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for i := l.after(number); i < len(l.entries); i++ {
			if !yield(l.entries[i].number, l.data[l.start(i):l.start(i+1)]) {
				return
			}
		}
	}
}

// Size returns the sum of SizeOf over the payloads that are kept.
func (l *Log) Size() int { return l.sizeBefore(len(l.entries)) }

// SizeThrough is Size for the payloads up to number.
func (l *Log) SizeThrough(number uint64) int { return l.sizeBefore(l.after(number)) }

// entryBytes is about what a log, or a transport's queue, spends on a payload beside its bytes.
const entryBytes = 32

// SizeOf returns the room that a payload takes.
func SizeOf(payload []byte) int { return entryBytes + len(payload) }

func (l *Log) sizeBefore(end int) int {
	return l.start(end) - l.start(l.first) + entryBytes*(end-l.first)
}

func (l *Log) start(i int) int {
	if i == len(l.entries) {
		return len(l.data)
	}
	return l.entries[i].start
}

// after returns the index of the first kept entry with a higher number.
func (l *Log) after(number uint64) int {
	i, found := slices.BinarySearchFunc(l.entries[l.first:], number, func(e entry, n uint64) int { return cmp.Compare(e.number, n) })
	if found {
		i++
	}
	return l.first + i
}

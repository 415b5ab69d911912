package ghost

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/wire"
)

// A feed is the stream to one instance of a neighbour.
type feed struct {
	subscription
	zone    *Zone
	askedAt uint64
	link    replication.ZoneLink
	// stream tells it from the streams that other instances of this zone send for the same session.
	stream   uint32
	sequence uint64 // of its next part
	scratch  []byte
}

func (b *Border) subscribe(zone *Zone, s subscription) {
	if !b.running {
		return
	}
	at := slices.IndexFunc(b.feeds, func(f *feed) bool { return f.zone == zone && f.address == s.address })
	if at < 0 {
		at = b.placeFeed(zone)
	}
	if f := b.feeds[at]; f == nil || f.subscription != s {
		stream := crc32.ChecksumIEEE(binary.AppendUvarint([]byte(b.config.Address), b.now()))
		b.feeds[at] = &feed{subscription: s, zone: zone, stream: stream, link: replication.ZoneLink{Area: zone.area(b.config.Range)}}
	}
	b.feeds[at].askedAt = b.now()
}

// placeFeed returns the index for one more feed to a zone.
func (b *Border) placeFeed(zone *Zone) int {
	count, quietest := 0, -1
	for i, f := range b.feeds {
		if f.zone != zone {
			continue
		}
		if count++; quietest < 0 || f.askedAt < b.feeds[quietest].askedAt {
			quietest = i
		}
	}
	if count == maxInstances {
		return quietest
	}
	b.feeds = append(b.feeds, nil)
	return len(b.feeds) - 1
}

// SendFrames sends each subscriber its frame. It comes between the Replicator's Encode and Route.
func (b *Border) SendFrames() {
	b.feeds = slices.DeleteFunc(b.feeds, func(f *feed) bool { return b.passed(silenceTime, f.askedAt) })
	for _, f := range b.feeds {
		bd := body{LinkFrame: *b.server.Replicator.LinkFrame(&f.link)}
		if f.sequence == 0 {
			welcome := *b.server.Welcome
			welcome.Current, welcome.Tick, welcome.Scene, welcome.Ticket = true, b.now()-1, "", wire.Ticket{}
			bd.address, bd.welcome = b.config.Address, welcome.Append(nil)
		}
		f.scratch = bd.append(f.scratch[:0])
		for start := 0; start < len(f.scratch); start += wire.FragmentBytes {
			end := min(start+wire.FragmentBytes, len(f.scratch))
			p := part{f.session, f.stream, f.sequence, start == 0, end == len(f.scratch), f.scratch[start:end]}
			f.sequence++
			b.send(f.address, p.payload(b.self().Name))
		}
		if len(f.scratch) > wire.FragmentBytes {
			f.scratch = nil
		}
	}
}

package cluster

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/netserver"
)

// idsPerRange lasts a zone for weeks, and allows two million starts of a zone.
const idsPerRange = 1 << 32

func rangeOf(ids objects.Span) netserver.IDRange {
	return netserver.IDRange{First: identity.NetID(ids.First), Last: identity.NetID(ids.Last)}
}

// reserveIDs takes the next range long before it is needed, since NATS may be away by then.
func (z *Zone) reserveIDs() {
	if z.reserving || z.IDsLeft() > idsPerRange/8 {
		return
	}
	z.reserving = true
	go func() {
		ids, err := z.term.store.ReserveIDs(z.ctx, idsPerRange)
		z.post(func() {
			if err == nil {
				err = z.SetIDs(rangeOf(ids))
			}
			if z.reserving = err != nil; err != nil {
				z.logger.Error("kagami: cluster: reserving more netIds", "err", err)
			}
		})
	}()
}

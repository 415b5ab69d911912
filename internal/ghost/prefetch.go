package ghost

import (
	"unsafe"

	"github.com/kagami/kagami/internal/prefetch"
)

// prefetchGhosts asks for what moving the ghosts a few places on reads: first each ghost, then its entity.
func prefetchGhosts(upcoming []*ghost) {
	if len(upcoming) > 2*prefetch.Ahead {
		prefetch.Bytes(upcoming[2*prefetch.Ahead], unsafe.Offsetof(ghost{}.departure))
		upcoming[prefetch.Ahead].entity.PrefetchMotion()
	}
}

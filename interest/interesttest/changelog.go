package interesttest

import (
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// A changeLog is a manager that only notes which objects a server reads again.
type changeLog struct {
	changed map[*identity.Identity]bool
	reset   map[*identity.Identity]bool // changed in a way that ends any slack
}

func (l *changeLog) Update(o *identity.Identity) { l.changed[o] = true }

func (l *changeLog) Slack(o *identity.Identity) float64 {
	l.reset[o] = true
	return math.Inf(1)
}

func (*changeLog) Remove(*identity.Identity)         {}
func (*changeLog) Sees(_, _ *identity.Identity) bool { return false }

func (*changeLog) AppendKeys(keys []interest.Key, _ *identity.Identity) []interest.Key { return keys }

func (*changeLog) AppendWatched(keys []interest.Key, _ *identity.Identity) ([]interest.Key, bool) {
	return keys, true
}

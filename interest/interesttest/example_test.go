package interesttest_test

import (
	"fmt"
	"strings"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/interest/interesttest"
)

// allies sees its own team and what has none, but forgets to watch the second of those.
type allies struct{}

func (allies) Sees(viewer, object *identity.Identity) bool {
	return object.Team() == viewer.Team() || object.Team() == identity.NoTeam
}

func (allies) AppendKeys(keys []interest.Key, o *identity.Identity) []interest.Key {
	return append(keys, interest.Key{X: int64(o.Team())})
}

func (a allies) AppendWatched(keys []interest.Key, viewer *identity.Identity) ([]interest.Key, bool) {
	return a.AppendKeys(keys, viewer), true
}

func ExampleCheck() {
	err := interesttest.Check(func() interest.Manager { return allies{} }, interesttest.Config{})
	fault, _, _ := strings.Cut(err.Error(), "\n") // the other lines give the two objects and the seed
	fmt.Println(fault)
	// Output:
	// interesttest: interesttest_test.allies: Keyed: as of each one's last change, the viewer watches none of the object's keys [{X:0 Y:0 Name:}], but Sees is true
}

package servertest_test

import (
	"fmt"
	"log"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// exampleT stands in for the *testing.T that an example does not have.
type exampleT struct{}

func (exampleT) Helper()                           {}
func (exampleT) Cleanup(func())                    {}
func (exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

func Example() {
	var t exampleT
	world := servertest.New(t, newSchema(), netserver.Config{Interest: interest.Distance(20)})
	defer world.Close()
	setUpGame(world.Server)

	chest := &Chest{}
	if err := world.Spawn(chest); err != nil {
		t.Fatalf("%v", err)
	}
	alice := world.Join()
	fmt.Println("nearby:", alice.Sees(chest))

	chest.SetVisibility(identity.ForceHidden)
	world.Step(1)
	fmt.Println("buried:", alice.Sees(chest))
	// Output:
	// nearby: true
	// buried: false
}

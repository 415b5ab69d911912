// Package interesttest checks an interest manager against its own definition.
//
// A server trusts a manager's keys, spheres, links and traits in place of asking Sees, so a
// mistake in them shows or hides objects without an error. [Check] finds such mistakes.
package interesttest

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// Config describes the random worlds. Its zero value suits a manager that reads only the Identity.
type Config struct {
	// Seed picks the worlds. The same seed gives the same ones.
	Seed uint64
	// NewObject returns an unspawned object of one of the game's types, which are registered
	// in Schema. Set both or neither; by default an object is a bare Identity.
	NewObject func(random *rand.Rand) identity.Object
	Schema    *message.Schema
	// Randomize, if set, changes the game state that the manager reads, in o or outside it.
	// It is called as each object is spawned, and now and then afterwards. It must call
	// Invalidate exactly where the game would.
	Randomize func(random *rand.Rand, o identity.Object)
}

// A world's spacing is the unit of its positions and ranges. With these, a manager whose
// reach is anywhere from about 0.1 to 10,000 meets both near and far pairs.
var spacings = [...]float64{0.1, 0.5, 1, 5, 10, 25, 100, 1000}

const ticks = 20

// Check plays short random worlds on both ground planes, each with a manager from newManager.
// Objects spawn, despawn, walk and jump, and change their scene, team, facing and ranges.
//
// After each tick it compares Sees, for every pair, with what the manager's [interest.Keyed],
// [interest.Steady], [interest.Spherical] and [interest.Tracker] routes and its Exact and Pure
// traits have told the server. It does so for each manager inside an All, an Any or a
// SharedVision. It does not check the Concurrent trait.
//
// The error names the first disagreement's manager, route, objects and seed.
func Check(newManager func() interest.Manager, config Config) error {
	if err := config.prepare(newManager); err != nil {
		return fmt.Errorf("interesttest: %w", err)
	}
	random := rand.New(rand.NewPCG(config.Seed, 0))
	for _, spacing := range spacings {
		for plane, name := range [...]string{identity.XZ: "XZ", identity.XY: "XY"} {
			w := &world{Config: config, random: random, spacing: spacing}
			if err := w.play(newManager(), identity.Plane(plane)); err != nil {
				return fmt.Errorf("interesttest: %w\n\tseed %d, plane %s, spacing %v, tick %d", err, config.Seed, name, spacing, w.tick)
			}
		}
	}
	return nil
}

type bareObject struct{ identity.Identity }

// prepare refuses what cannot be checked, and fills in the defaults.
func (c *Config) prepare(newManager func() interest.Manager) error {
	switch {
	case newManager == nil:
		return errors.New("newManager is nil")
	case (c.NewObject == nil) != (c.Schema == nil):
		return errors.New("set both Config.NewObject and Config.Schema, or neither")
	}
	if c.Randomize == nil {
		c.Randomize = func(*rand.Rand, identity.Object) {}
	}
	if c.Schema != nil {
		return nil
	}
	c.Schema, c.NewObject = message.NewSchema(), func(*rand.Rand) identity.Object { return &bareObject{} }
	return identity.Register[bareObject](c.Schema, "object")
}

// validate returns the error with which a server would refuse m.
func validate(schema *message.Schema, m interest.Manager) error {
	server, err := netserver.New(schema, netserver.Config{Interest: interest.All(m)})
	if err == nil {
		server.Close()
	}
	return err
}

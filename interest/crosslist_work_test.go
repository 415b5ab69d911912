package interest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// The world is 100 times r across, so a search along one axis alone would test 50 pairs for each link.
func TestCrossListTestsFewPairsForEachLinkThatChanges(t *testing.T) {
	const r, side, viewers, objects = 10, 1000, 300, 10_000
	teleport := func(to func(i float64) identity.Vec3) func(*field) {
		return func(f *field) {
			for i, o := range f.objects[:viewers] {
				f.move(o, to(float64(i)))
			}
		}
	}
	gather := teleport(func(float64) identity.Vec3 { return identity.Vec3{} })
	scatter := func(f *field) {
		for _, o := range f.objects[:viewers] {
			f.scatter(o)
		}
	}
	for name, ticks := range map[string][]func(*field){
		"joining":                  nil,
		"scattering":               {scatter},
		"gathering on one spot":    {gather},
		"scattering from one spot": {gather, scatter},
		"lining up along x":        {teleport(func(i float64) identity.Vec3 { return identity.Vec3{X: 3*i - side/2} })},
		"lining up along z":        {teleport(func(i float64) identity.Vec3 { return identity.Vec3{Z: 3*i - side/2} })},
		"loading a scene": {func(f *field) {
			for _, o := range f.objects[:viewers] {
				f.RemoveViewer(o)
				f.AddViewer(o)
			}
		}},
		"respawning all the others": {func(f *field) {
			for _, o := range f.objects[viewers:] {
				f.Remove(o)
				f.scatter(o)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newField(r, side, viewers, objects)
			track := func() {
				before, changed := interest.PairsTested(f.Tracker), map[pair]bool{}
				f.Track(func(viewer, object *identity.Identity, _ bool) { changed[pair{viewer, object}] = true })
				assert.NotEmpty(t, changed)
				assert.LessOrEqual(t, interest.PairsTested(f.Tracker)-before, 15*len(changed))
			}
			track()
			for _, change := range ticks {
				change(f)
				track()
			}
		})
	}
}

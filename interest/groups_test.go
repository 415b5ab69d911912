package interest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

func TestSceneSeesItsOwnSceneAtAnyDistance(t *testing.T) {
	s := newStage(t, interest.Scene())
	outdoors, bat := s.spawn(vec{X: 1e6}), s.spawn(vec{})
	bat.SetScene("cave")
	s.expect(outdoors)
	s.viewer.SetScene("cave")
	s.expect(bat)
	outdoors.SetScene("cave")
	s.expect(bat, outdoors)
}

func TestTeamSeesItsOwnAndTheTeamless(t *testing.T) {
	s := newStage(t, interest.Team())
	red, blue, rock := s.spawnOnTeam(1, vec{}), s.spawnOnTeam(-2, vec{}), s.spawn(vec{})
	s.expect(rock)
	s.viewer.SetTeam(1)
	s.expect(rock, red)
	red.SetTeam(-2)
	s.expect(rock)
	s.viewer.SetTeam(-2)
	s.expect(rock, red, blue)
}

func TestGroupsFollowASyncedKeyAndTheZeroKeyIsNoGroup(t *testing.T) {
	s := newStage(t, interest.Groups(partyOf, nil))
	friend, stranger := s.spawn(vec{X: 1e6}), s.spawn(vec{})
	s.expect()
	s.viewer.Party.Set(1)
	friend.Party.Set(1)
	stranger.Party.Set(2)
	s.expect(friend)
	friend.Party.Set(0)
	s.expect()
}

func TestGroupsLetAViewerWatchSeveralKeys(t *testing.T) {
	s := newStage(t, interest.Groups(partyOf, func(keys []interest.Key, viewer id) []interest.Key {
		return append(keys, partyOf(viewer), interest.Key{X: thingOf(viewer).room})
	}))
	first, second := s.spawn(vec{}), s.spawn(vec{})
	first.Party.Set(1)
	second.Party.Set(2)
	s.viewer.Party.Set(1)
	s.expect(first)
	s.viewer.room = 2
	s.viewer.Invalidate()
	s.expect(first, second)
	s.viewer.room = 1 // the same key twice
	s.viewer.Invalidate()
	s.expect(first)
}

func TestSharedVisionSeesTheTeamAndWhatItsLookoutsSee(t *testing.T) {
	for name, sight := range map[string]interest.Manager{
		"Distance": interest.Distance(10), "SpatialHash": interest.SpatialHash(10), "CrossList": interest.CrossList(10),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, interest.SharedVision(sight))
			ward, spotted := s.spawnOnTeam(1, vec{X: 100}), s.spawnOnTeam(2, vec{X: 110})
			underfoot := s.spawn(vec{X: 1})
			ward.SetLookout(true)
			spotted.SetLookout(true)
			s.expect() // the viewer has no team
			s.viewer.SetTeam(1)
			s.expect(ward, spotted)
			s.viewer.SetLookout(true)
			s.expect(ward, spotted, underfoot)
			s.move(ward, vec{X: 200})
			s.expect(ward, underfoot)
			s.move(spotted, vec{X: 200})
			s.expect(ward, spotted, underfoot)
			ward.SetLookout(false)
			s.expect(ward, underfoot)
			ward.SetLookout(true)
			ward.SetTeam(2)
			s.expect(underfoot)
			ward.SetTeam(1)
			ward.SetVisibility(identity.ForceHidden) // it still looks out
			s.expect(spotted, underfoot)
			require.NoError(t, s.Destroy(ward))
			s.expect(underfoot)
		})
	}
}

func TestSharedVisionRevealsNothingAcrossScenes(t *testing.T) {
	s := newStage(t, interest.All(interest.Scene(), interest.SharedVision(interest.Distance(10))))
	s.viewer.SetTeam(1)
	ward := s.spawnOnTeam(1, vec{X: 100})
	outdoors, indoors := s.spawnOnTeam(2, vec{X: 101}), s.spawnOnTeam(2, vec{X: 101})
	ward.SetLookout(true)
	ward.SetScene("cave")
	indoors.SetScene("cave")
	s.expect()
	s.viewer.SetScene("cave")
	s.expect(ward, indoors)
	ward.SetScene("")
	s.expect()
	s.viewer.SetScene("")
	s.expect(ward, outdoors)
}

func TestAllIntersectsAndAnyUnites(t *testing.T) {
	s := newStage(t, interest.All(interest.Scene(), interest.Any(interest.Groups(partyOf, nil), interest.CrossList(10))))
	neighbour, friend, both := s.spawn(vec{X: 5}), s.spawn(vec{X: 500}), s.spawn(vec{X: 5})
	s.spawn(vec{X: 500})
	for _, member := range []*thing{s.viewer, friend, both} {
		member.Party.Set(1)
	}
	s.expect(neighbour, friend, both)
	s.move(s.viewer, vec{X: -100})
	s.expect(friend, both)
	friend.SetScene("cave")
	s.expect(both)
}

func TestAnEmptyAllSeesEverythingAndAnEmptyAnyNothing(t *testing.T) {
	s := newStage(t, interest.All())
	s.expect(s.spawn(vec{X: 1e6}))
	s = newStage(t, interest.Any())
	s.spawn(vec{})
	s.expect()
}

func TestSightNeedNotBeMutual(t *testing.T) {
	s := newStage(t, interest.Func(func(viewer, object id) bool { return viewer.Position().Y > object.Position().Y }))
	below, above := s.spawn(vec{Y: -1}), s.spawn(vec{Y: 1})
	s.expect(below)
	s.move(s.viewer, vec{Y: 2})
	s.expect(below, above)
}

package netclient_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func contents(c *chest) string {
	var stock []string
	for key, value := range c.Stock.All() {
		stock = append(stock, fmt.Sprint(key, value))
	}
	return fmt.Sprint(slices.Collect(c.Items.Values()), stock, slices.Collect(c.Tags.All()))
}

func TestHooksHearEachEditWithItsKeyAndBothValues(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, c := g.join(), spawnInView(g, &chest{})
		held := copyOf(m, c)
		recordEdits(m, &held.Items)
		recordEdits(m, &held.Stock)
		recordEdits(m, &held.Tags)
		var server journal
		netserver.OnEdit(g.Server, &c.Items, func(e identity.Edit[int, item]) { server.add("%s", describe(e)) })
		netserver.OnEdit(g.Server, &c.Stock, func(e identity.Edit[string, item]) { server.add("%s", describe(e)) })
		netserver.OnEdit(g.Server, &c.Tags, func(e identity.Edit[string, struct{}]) { server.add("%s", describe(e)) })

		c.Items.Append(item{"axe", 1}, item{"bow", 1})
		c.Items.Insert(1, item{"cap", 1})
		c.Items.Update(2, func(i *item) { i.Count++ })
		c.Items.Delete(0)
		c.Items.Clear()
		c.Stock.Set("a", item{"axe", 1})
		c.Stock.Update("a", func(i *item) { i.Count = 5 })
		c.Stock.Delete("a")
		c.Tags.Add("old")
		c.Tags.Clear()
		g.Step(1)

		want := []string{
			"added 0 { 0}>{axe 1}", "added 1 { 0}>{bow 1}", "added 1 { 0}>{cap 1}", "replaced 2 {bow 1}>{bow 2}",
			"removed 0 {axe 1}>{ 0}", "removed 1 {bow 2}>{ 0}", "removed 0 {cap 1}>{ 0}",
			"added a { 0}>{axe 1}", "replaced a {axe 1}>{axe 5}", "removed a {axe 5}>{ 0}",
			"added old {}>{}", "removed old {}>{}",
		}
		require.Equal(t, want, m.take())
		require.Equal(t, want, server.take())
	})
}

func TestEditsThatChangeNothingAreNotHeard(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, c := g.join(), &chest{}
		fill := func() {
			c.Stock.Set("a", item{"axe", 1})
			c.Tags.Add("old")
		}
		fill()
		c.Items.Append(item{"axe", 1})
		netclient.OnSpawn(m.Client.Client, func(held *chest) {
			m.add("%s", contents(held))
			recordEdits(m, &held.Items)
			recordEdits(m, &held.Stock)
			recordEdits(m, &held.Tags)
		})
		spawnInView(g, c)
		fill()
		c.Items.Set(0, item{"axe", 1})
		c.Stock.Delete("absent")
		g.Step(1)
		require.Equal(t, []string{"[{axe 1}] [a{axe 1}] [old]"}, m.take())
	})
}

func TestEditsInTheTickOfGainingSightApplyOnce(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		near, newcomer := g.joinRemote(), g.join()
		g.ok(newcomer.hero.Teleport(far))
		c := &chest{}
		c.Items.Append(item{"axe", 1}, item{"bow", 1})
		spawnInView(g, c)
		require.False(t, newcomer.Sees(c))

		c.Items.Delete(0)
		g.ok(newcomer.hero.Teleport(identity.Vec3{}))
		c.Items.Append(item{"cap", 1})
		c.Stock.Set("a", item{"axe", 1})
		c.Tags.Add("new")
		g.Step(1)
		recordEdits(newcomer, &copyOf(newcomer, c).Items)
		c.Items.Delete(1)
		g.Step(1)

		require.Equal(t, []string{"removed 1 {cap 1}>{ 0}"}, newcomer.take())
		for _, m := range []*member{near, newcomer} {
			require.Equal(t, "[{bow 1}] [a{axe 1}] [new]", contents(copyOf(m, c)))
		}
	})
}

func TestRandomEditsLeaveEveryCopyAlikeAndInOrder(t *testing.T) {
	g, random := remoteGame(t), rand.New(rand.NewPCG(1, 2))
	stayer, roamer, c := g.join(), g.join(), spawnInView(g, &chest{})
	for range 500 {
		for range random.IntN(6) {
			key, n := fmt.Sprint(random.IntN(8)), c.Items.Len()
			switch value := (item{key, random.Int32N(3)}); random.IntN(8) {
			case 0, 1:
				c.Items.Insert(random.IntN(n+1), value)
			case 2:
				c.Stock.Set(key, value)
				c.Tags.Delete(key)
			case 3:
				c.Stock.Delete(key)
				c.Tags.Add(key)
			case 4, 5:
				if n > 0 {
					c.Items.Set(random.IntN(n), value)
					c.Items.Delete(random.IntN(n))
				}
			}
		}
		g.ok(roamer.hero.Teleport(far.Scale(float64(random.IntN(2)))))
		g.Step(1)
		require.Equal(t, contents(c), contents(copyOf(stayer, c)))
		if roamer.hero.Position() != far {
			require.Equal(t, contents(c), contents(copyOf(roamer, c)))
		}
	}
}

func TestAnEditSendsItsItemAlone(t *testing.T) {
	g, c := remoteGame(t), &chest{}
	m, name := g.join(), strings.Repeat("x", 100)
	c.Items.Append(slices.Repeat([]item{{name, 1}}, 1000)...)
	spawnInView(g, c)

	before := g.Stats().BytesSent
	c.Items.Update(500, func(i *item) { i.Count = 2 })
	g.Step(1)
	require.Less(t, g.Stats().BytesSent-before, uint64(2*len(name)))
	require.Equal(t, item{name, 2}, copyOf(m, c).Items.At(500))
}

func TestAFloodOfEditsInOneTickArrivesAsTheContents(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, c := g.join(), &chest{}
		c.Items.Append(item{"axe", 0})
		recordEdits(m, &copyOf(m, spawnInView(g, c)).Items)
		for range 20_000 {
			c.Items.Update(0, func(i *item) { i.Count++ })
		}
		g.Step(1)
		c.Items.Set(0, item{"bow", 1})
		g.Step(1)
		require.Equal(t, []string{"removed 0 {axe 0}>{ 0}", "added 0 { 0}>{axe 20000}", "replaced 0 {axe 20000}>{bow 1}"}, m.take())
	})
}

func TestAMillionUnobservedEditsLeaveMemoryFlat(t *testing.T) {
	g := remoteGame(t)
	c := spawnInView(g, &chest{})
	const tag = "sixteen letters."
	for _, editsInATick := range []int{100, 1_000_000} {
		growth := fixture.HeapGrowth(func() {
			for i := 0; i < 1_000_000; i += 2 {
				if i%editsInATick == 0 {
					g.Step(1)
				}
				c.Tags.Add(tag)
				c.Tags.Delete(tag)
			}
		})
		require.Less(t, growth, int64(1<<20), "a log of the edits would take over 16 MB")
	}
}

func TestTheLastEditsComeBeforeTheDespawn(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, c := g.join(), spawnInView(g, &chest{})
		m.recordLife(m.Client.Client)
		recordEdits(m, &copyOf(m, c).Tags)
		c.Tags.Add("broken")
		g.ok(g.Destroy(c))
		g.Step(1)
		require.Equal(t, []string{"added broken {}>{}", "despawn chest: destroyed"}, m.take())
	})
}

func TestEditingARemoteCopyPanicsAndChangesNothing(t *testing.T) {
	g, c := remoteGame(t), &chest{}
	c.Items.Append(item{"axe", 1})
	c.Stock.Set("a", item{"axe", 1})
	c.Tags.Add("old")
	m := g.join()
	held := copyOf(m, spawnInView(g, c))
	for _, edit := range []func(){
		func() { held.Items.Append(item{}) }, func() { held.Items.Set(0, item{}) },
		func() { held.Items.Delete(0) }, held.Items.Clear,
		func() { held.Stock.Set("a", item{}) }, func() { held.Stock.Set("b", item{}) },
		func() { held.Stock.Delete("a") }, held.Stock.Clear,
		func() { held.Tags.Add("new") }, func() { held.Tags.Delete("old") }, held.Tags.Clear,
	} {
		require.Contains(t, panicOf(edit), "no authority")
		require.Equal(t, contents(c), contents(held))
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

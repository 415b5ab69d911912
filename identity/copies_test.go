package identity_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/servertest"
)

type chest struct {
	identity.Identity
	List identity.List[int]
	Map  identity.Map[int, int]
	Set  identity.Set[int]
}

// A manifest is what a chest should hold.
type manifest struct {
	list, keys, members []int
	values              map[int]int
}

func manifestOf(c *chest) manifest {
	m := manifest{list: slices.Collect(c.List.Values()), members: slices.Collect(c.Set.All()), values: maps.Collect(c.Map.All())}
	for key := range c.Map.All() {
		m.keys = append(m.keys, key)
	}
	return m
}

func (m manifest) clone() manifest {
	fresh := manifest{append([]int(nil), m.list...), append([]int(nil), m.keys...), append([]int(nil), m.members...), map[int]int{}}
	maps.Copy(fresh.values, m.values)
	return fresh
}

// edit makes one random edit to both.
func (m *manifest) edit(c *chest, rng *rand.Rand) {
	key, n := rng.IntN(6), rng.Int()
	without := func(keys []int) []int { return slices.DeleteFunc(keys, func(k int) bool { return k == key }) }
	with := func(keys []int) []int {
		if slices.Contains(keys, key) {
			return keys
		}
		return append(keys, key)
	}
	switch op, i := rng.IntN(20), rng.IntN(len(m.list)+1); {
	case op == 0:
		c.List.Clear()
		m.list = nil
	case op == 1:
		c.Map.Clear()
		m.keys, m.values = nil, map[int]int{}
	case op < 4 && i < len(m.list):
		c.List.Delete(i)
		m.list = slices.Delete(m.list, i, i+1)
	case op < 6 && i < len(m.list):
		c.List.Set(i, n)
		m.list[i] = n
	case op < 10:
		c.List.Insert(i, n)
		m.list = slices.Insert(m.list, i, n)
	case op < 13:
		c.Map.Delete(key)
		c.Set.Delete(key)
		delete(m.values, key)
		m.keys, m.members = without(m.keys), without(m.members)
	default:
		c.Map.Set(key, n)
		c.Set.Add(key)
		m.values[key], m.keys, m.members = n, with(m.keys), with(m.members)
	}
}

func TestCopiesOfAPrefabHaveTheirOwnCollections(t *testing.T) {
	var prefab chest
	prefab.List.Append(1)
	prefab.Map.Set(1, 1)
	prefab.Set.Add(1)
	a, b := prefab, prefab
	s := newStage(t, &a)
	require.NoError(t, s.Spawn(&b))
	c, want := s.Join(), manifestOf(&prefab)

	a.List.Set(0, 2)
	a.Map.Set(1, 2)
	a.Set.Add(2)
	s.Step(1)
	for _, o := range []*chest{&prefab, &b, servertest.Copy(c, &b)} {
		assert.Equal(t, want, manifestOf(o))
	}
	assert.Equal(t, manifestOf(&a), manifestOf(servertest.Copy(c, &a)))
}

// Objects are edited, assigned to each other, spawned and unspawned in any order.
func TestAnUnspawnedObjectIsAValue(t *testing.T) {
	for seed := range uint64(10) {
		rng, s := rand.New(rand.NewPCG(seed, 0)), newStage(t, &chest{})
		c := s.Join()
		var chests [4]chest
		var want [4]manifest
		for range 400 {
			i, from := rng.IntN(len(chests)), rng.IntN(len(chests))
			o := &chests[i]
			switch op := rng.IntN(12); {
			case op < 2 && o.IsSpawned():
				require.NoError(t, s.Unspawn(o))
			case op < 1:
				require.NoError(t, s.Spawn(o))
			case op < 5 && !o.IsSpawned() && !chests[from].IsSpawned():
				*o, want[i] = chests[from], want[from].clone()
			default:
				want[i] = want[i].clone()
				want[i].edit(o, rng)
			}
			if rng.IntN(4) > 0 {
				continue
			}
			s.Step(1)
			for i := range chests {
				require.Equal(t, want[i].clone(), manifestOf(&chests[i]), "seed %d", seed)
				if chests[i].IsSpawned() {
					require.Equal(t, want[i].clone(), manifestOf(servertest.Copy(c, &chests[i])), "seed %d", seed)
				}
			}
		}
	}
}

func TestCopiesHaveTheirOwnMapsAndSlicesInItems(t *testing.T) {
	type kind struct{ Name string }
	type item struct {
		Mods  map[string][]int
		Extra any
		Kind  *kind
	}
	type bags struct {
		identity.Identity
		List identity.List[item]
		Map  identity.Map[int, item]
	}
	sword := &kind{"sword"}
	fresh := func() item { return item{map[string][]int{"fire": {1}}, []byte{1}, sword} }
	enchant := func(o *bags) {
		change := func(it *item) { it.Mods["fire"][0], it.Extra.([]byte)[0] = 2, 2 }
		o.List.Update(0, change)
		o.Map.Update(0, change)
	}
	for name, edit := range map[string]func(prefab *bags){
		"a copy":               func(prefab *bags) { a := *prefab; enchant(&a) },
		"a spawned copy":       func(prefab *bags) { a := *prefab; newStage(t, &a); enchant(&a) },
		"the original":         enchant,
		"the spawned original": func(prefab *bags) { newStage(t, prefab); enchant(prefab) },
	} {
		var prefab bags
		prefab.List.Append(fresh())
		prefab.Map.Set(0, fresh())
		b := prefab
		edit(&prefab)
		newStage(t, &b)
		value, _ := b.Map.Get(0)
		assert.Equal(t, []item{fresh(), fresh()}, []item{b.List.At(0), value}, name)
		assert.Same(t, sword, value.Kind, name)
	}
}

func TestGoroutinesShareAPrefab(t *testing.T) {
	var original chest
	original.Map.Set(1, 1)
	prefab := original
	original.Map.Set(1, 2)
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			a, b := prefab, original
			a.Map.Set(2, i)
			b.Map.Delete(1)
			assert.Equal(t, map[int]int{1: 1, 2: i}, maps.Collect(a.Map.All()))
			assert.Equal(t, map[int]int{1: 1}, maps.Collect(prefab.Map.All()))
			assert.Equal(t, map[int]int{1: 2}, maps.Collect(original.Map.All()))
		})
	}
	wg.Wait()
}

func TestIteratingFollowsTheMapItself(t *testing.T) {
	type chests struct{ original, copied *chest }
	for name, c := range map[string]struct {
		overCopy  bool
		meanwhile func(chests)
		want      []int
	}{
		"a copy's first write":  {true, func(c chests) { c.copied.Set.Delete(2) }, []int{1, 3}},
		"an edit of the source": {true, func(c chests) { c.original.Set.Delete(2) }, []int{1, 2, 3}},
		"a clear":               {false, func(c chests) { c.original.Set.Clear() }, []int{1}},
		"a spawn":               {false, func(c chests) { newStage(t, c.original); c.original.Set.Delete(2) }, []int{1, 3}},
	} {
		var original chest
		for member := range 3 {
			original.Set.Add(member + 1)
		}
		copied, over := original, &original
		if c.overCopy {
			over = &copied
		}
		var got []int
		for member := range over.Set.All() {
			if got = append(got, member); member == 1 {
				c.meanwhile(chests{&original, &copied})
			}
		}
		assert.Equal(t, c.want, got, name)
	}
}

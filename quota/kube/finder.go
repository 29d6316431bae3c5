package kube

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Finder is Find for many names, as those of a storm's errors. After the first few, a name costs the same in a cluster
// of any size. It is safe for concurrent use.
type Finder struct {
	cluster  *Cluster
	searches atomic.Int64
	spacesOf func() map[string][]*space
}

// Finder returns one for a cluster that is no longer changed.
func (c *Cluster) Finder() *Finder {
	return &Finder{cluster: c, spacesOf: sync.OnceValue(c.spacesByName)}
}

// Find gives what Cluster.Find does.
func (f *Finder) Find(name string) []Ref {
	const beforeIndexing = 16 // the index costs about as much as so many searches
	parts := strings.Split(strings.ToLower(name), "/")
	spaces, isNamed := f.cluster.spacesNamed(parts)
	if !isNamed && f.searches.Add(1) > beforeIndexing {
		spaces = f.spacesOf()[parts[len(parts)-1]]
	}
	return f.cluster.findIn(spaces, parts)
}

// spacesNamed gives the namespaces that a name can be in, and whether the name itself has narrowed them down. The first
// of two words is taken for a namespace if there is one of that name, unless it is also a kind that is read.
func (c *Cluster) spacesNamed(parts []string) (spaces []*space, isNamed bool) {
	if len(parts) == 1 || len(parts) == 2 && kindOf(parts[0]) != "" {
		return c.spaces, false
	}
	for _, name := range []string{parts[0], ToolPrefix + parts[0]} {
		if s := c.spaces.get(name); s != nil {
			spaces = append(spaces, s)
		}
	}
	if len(spaces) == 0 && len(parts) == 2 { // it may be a kind that is not read
		return c.spaces, false
	}
	return spaces, true
}

// spacesByName lists, for each name that an object or its owner has, the namespaces in which it occurs.
func (c *Cluster) spacesByName() map[string][]*space {
	spacesOf := map[string][]*space{}
	for _, s := range c.spaces {
		add := func(names ...string) {
			for _, name := range names {
				known := spacesOf[name]
				if len(known) == 0 || known[len(known)-1] != s {
					spacesOf[name] = append(known, s)
				}
			}
		}
		for _, p := range s.pods {
			add(p.name, p.ownerName, p.deployment())
		}
		for _, objects := range s.objects {
			for _, p := range objects {
				name, _, _ := strings.Cut(p.name, "/") // the key of an object that is not read goes on with its kind
				add(name, p.owner)
			}
		}
	}
	return spacesOf
}

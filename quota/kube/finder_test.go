package kube_test

import (
	"slices"
	"testing"

	"github.com/quotabot/quotabot/fixtures"
)

func TestAFinderAgreesWithFindOnceItHasItsIndex(t *testing.T) {
	for _, c := range fixtures.Cases() {
		dump, _ := fixtures.Clusters.ReadFile("kubernetes/" + c.Name + ".json")
		cluster := load(t, dump)
		finder := cluster.Finder()
		names := slices.Repeat([]string{"nothing"}, 20)
		for _, ref := range cluster.Jobs() {
			names = append(names, ref.Name, ref.String(), ref.Qualified(), string(ref.Kind)+"/"+ref.Name, string(ref.Namespace), "other/"+ref.Name)
		}
		for _, name := range names {
			if got, want := finder.Find(name), cluster.Find(name); !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %v; want %v", c.Name, name, got, want)
			}
		}
	}
}

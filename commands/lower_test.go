package commands_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

const newTeamFile = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: team-new\n"

// withTeams has a cluster in which team-new has no quota, team-a has one, and team-split has three.
func withTeams(t *testing.T) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	d := kubedump.New(r.Now)
	d.Node("worker", "64", "256Gi")
	d.Pod("team-new", "sized", "worker", kubedump.Spec("1", "10Gi"))
	d.Pod("team-new", "bare", "worker", corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}})
	d.Pod("team-bare", "sized", "worker", kubedump.Spec("1", "1Gi"))
	d.Quota("team-a", "compute", "memory=32Gi cpu=8 pods=20")
	d.Quota("team-split", "wide", "limits.memory=64Gi")
	d.Quota("team-split", "tight", "limits.memory=32Gi")
	d.Quota("team-split", "short", "limits.memory=8Gi").Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}
	r.Must(os.WriteFile(r.Path(demo.ClusterFile), d.JSON(), 0o600))
	r.Must(os.WriteFile(r.Path("deploy/team-new.yaml"), []byte(newTeamFile), 0o600))
	return r
}

func TestALowerValueLowersAndSaysFirstWhatItRefuses(t *testing.T) {
	r := rig.New(t)
	r.Must(demo.WriteCluster(r.Dir, demo.Submitted, r.Now))
	r.Say("ana", "request team-example total=8Gi max.memory=4Gi")
	card := r.Say("ben", "show R1 details")
	r.Has(card, "lower the memory quota", "would refuse any job that asks for more than 4 GiB", "12 of 16 GiB of memory",
		"a total of 8 GiB of memory is below the 12 GiB in use", "below the size of big-job (12 GiB)", "+    limits.memory: 8Gi", "+    requests.memory: 8Gi")
	if strings.Index(card, "would refuse") > strings.Index(card, "memory in all") {
		t.Errorf("the values come first:\n%s", card)
	}
	r.Say("ben", "approve R1")
	r.Wait(0)
	r.Request(1, storage.Opened, 1) // the old, higher values do not meet it
	r.RollOut(1)
	r.Request(1, storage.Live, 1)
}

func TestLinesThatNameLimitsOutright(t *testing.T) {
	r := rig.New(t)
	for line, want := range map[string][]string{
		"team-example pods=4 limits.cpu=32": {"Change the cpu and pods quota", `+    limits.cpu: "32"`, `+    pods: "4"`},
		"team-example pods=0":               {"Lower the pods quota", `+    pods: "0"`},
		"team-example services=3":           {"Set the services quota", "+    services: \"3\""},
		"tool-example total=4Gi":            {"+      memory: 4", "reserved memory in all"},
		"tool-example limits.cpu=4":         {"+      cpu: 4", "reserved cpu in all"},
		"gpu-4 max=8":                       {"Lower maxCapacity", "runs 64 machines, which is above a cap of 8"},
	} {
		r.Has(strings.Join(strings.Fields(r.Say("ben", "request "+line+" --draft")), " "), squeezed(want)...)
	}
	for line, want := range map[string]string{
		"team-example memory=2Gi":                            `"request team-example total=2Gi" for all jobs together`,
		"team-example pods=16":                               "has that already",
		"team-example max.memory=100Mi":                      "has a default of 512Mi",
		"team-example pods=4 quota=other":                    `no ResourceQuota named "other"`,
		"tool-example total=4.5Gi":                           "write 5Gi",
		"tool-example limits.memory=4Gi requests.memory=3Gi": "one number sets both",
	} {
		r.Refuses("ana", "request "+line, want)
	}
}

func squeezed(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, strings.Join(strings.Fields(text), " "))
	}
	return all
}

func TestLoweringAmongSeveralQuotas(t *testing.T) {
	r := withTeams(t)
	r.Desk.Sources[1].Files = nil
	for line, want := range map[string]string{
		"team-split limits.memory=4Gi":              "tight",
		"team-split total=48Gi quota=wide":          "wide",
		"team-split limits.memory=16Gi quota=short": "short",
		"team-split limits.memory=48Gi":             "short tight",
		"team-a requests.cpu=4":                     "compute",
	} {
		r.Say("ana", "request "+line)
		requests := allRequests(t, r)
		filed := requests[len(requests)-1]
		var names []string
		for _, c := range filed.Revision.Changes {
			names = append(names, c.Name)
		}
		if !slices.Equal(names, strings.Fields(want)) {
			t.Errorf("%s: got %+v", line, filed.Revision.Changes)
		}
		r.Say("ana", "cancel "+filed.ID.String())
	}
	r.Refuses("ana", "request team-split total=16Gi", "say which one you mean with quota=")
}

func TestAFirstQuotaGoesLiveAndIsUndone(t *testing.T) {
	for _, settings := range []string{"like=team-a pods=5 memory=16Gi", "memory=16Gi cpu=8 pods=5", "total=16Gi requests.cpu=8 pods=5"} {
		r := withTeams(t)
		r.Say("ana", "request team-new "+settings)
		r.Has(r.Say("ben", "show R1 details"), "quota of team-new", "unlimited", "10 GiB of memory", "that would hit bare", "+kind: ResourceQuota")
		r.Say("ben", "approve R1")
		r.Wait(0)
		r.Request(1, storage.Opened, 1)
		r.RollOut(1)
		r.Request(1, storage.Live, 1)
		r.Has(r.Read("deploy/team-new.yaml"), "  namespace: team-new\n", "    requests.memory: 16Gi\n", "    requests.cpu: 8\n", "    pods: 5\n")
		r.Lacks(toldOf(t, r, 1, storage.Action(storage.Live)), "job of")

		r.Has(r.Say("ana", "undo R1"), "R2")
		r.Has(r.Say("ben", "show R2 details"), "remove the", "-kind: ResourceQuota")
		r.Say("ben", "approve R2")
		r.RollOut(2)
		r.Request(2, storage.Live, 1)
		if got := r.Read("deploy/team-new.yaml"); got != newTeamFile {
			t.Errorf("%s: the file is not as it was:\n%s", settings, got)
		}
	}
}

func TestAFirstQuotaWithoutAManifestFile(t *testing.T) {
	r := withTeams(t)
	r.Has(r.Say("ben", "request team-bare like=team-a --draft"), "kind: ResourceQuota", "requests.memory: 32Gi", "team-bare.yaml does not exist")
	for neighbour, want := range map[string]string{"team-bare": "itself", "team-b": "no namespace that I see", "team-new": "has no quota to copy"} {
		r.Refuses("ana", "request team-bare like="+neighbour, want)
	}
	r.Refuses("ana", "request team-a like=team-split", "team-a has one")

	r.Must(os.WriteFile(r.Path("values.yaml"), []byte("teams:\n  team-a:\n    memory: 32Gi\n"), 0o600))
	r.Desk.Sources[1].Files = []platform.File{
		{Scope: "team-*", Repository: r.Dir, Path: "values.yaml", Values: map[string]string{"requests.memory": "teams.{scope}.memory"}},
	}
	r.Has(r.Say("ben", "request team-bare total=4Gi --draft"), "+  team-bare:", "+    memory: 4Gi")
}

package kube_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// Each is as long as the others, so that one can take another's place within protobuf.
var extremes = map[string]quota.Amount{
	"1e00000999999999": quota.MaxAmount, "1E+0000999999999": quota.MaxAmount, "1e-0000999999999": 1,
	"0e00000999999999": 0, "-1e0000999999999": 0, "5e00000000000003": 5000,
}

const ordinary = "1234567890123457"

var memoryQuota = quota.Change{Kind: quota.TotalQuota, Scope: "team", Name: "all", Resource: "requests.memory"}

func TestAnExtremeQuantityInADumpIsBounded(t *testing.T) {
	d := kubedump.New(time.Now())
	d.Node("only", "8", ordinary)
	d.Quota("team", "all", "requests.memory="+ordinary)
	d.Job("team", "big", kubedump.Spec("1", ordinary))
	d.Pod("other", "odd", "only", kubedump.Spec("1", ordinary)).Labels = map[string]string{"commit": "1e999999"}
	check := func(text string, want quota.Amount) {
		c := load(t, bytes.ReplaceAll(d.JSON(), []byte(`"`+ordinary+`"`), []byte(text)))
		c.Status()
		got, _ := c.Current(memoryQuota)
		if got != want || !bytes.Contains(written(t, c), []byte(`"1e999999"`)) {
			t.Errorf("%.40s is read as %d, or the label has changed; want %d", text, got, want)
		}
	}
	for text, want := range extremes {
		check(`"`+text+`"`, want)
	}
	check("1e999999999", quota.MaxAmount)
	check(`" 12345678901234567890123e999999999 "`, quota.MaxAmount)
	check(`"`+strings.Repeat("9", 100_000)+`Gi"`, quota.MaxAmount)
	check(`"2.`+strings.Repeat("0", 100_000)+`Gi"`, 2*quota.GiB)
}

func TestAnExtremeQuantityInProtobufIsBounded(t *testing.T) {
	d := kubedump.New(time.Now())
	objects := map[kube.Kind]interface{ Marshal() ([]byte, error) }{
		kube.Node:       d.Node("only", "8", ordinary),
		kube.Pod:        d.Pod("team", "odd", "only", kubedump.Spec("1", ordinary)),
		"ResourceQuota": d.Quota("team", "all", "requests.memory="+ordinary),
	}
	for text, want := range extremes {
		var packer kube.Packer
		c := &kube.Cluster{}
		for kind, object := range objects {
			body, _ := object.Marshal()
			packed, err := packer.Protobuf(kind, bytes.ReplaceAll(body, []byte(ordinary), []byte(text)))
			if err != nil {
				t.Fatal(err)
			}
			c.Put(packed)
		}
		if got, _ := c.Copy().Current(memoryQuota); got != want {
			t.Errorf("%s is read as %d; want %d", text, got, want)
		}
	}
}

func TestAnExtremeQuantityInAManifestIsBounded(t *testing.T) {
	for text, want := range extremes {
		if got, _ := kube.ParseAmount(memoryQuota.Resource, strings.Trim(text, `"`)); got != want {
			t.Errorf("%s is read as %d; want %d", text, got, want)
		}
	}
}

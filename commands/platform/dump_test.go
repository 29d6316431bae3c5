package platform_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	asJSON = must(fixtures.Clusters.ReadFile("kubernetes/over-quota.json"))
	asYAML = must(yaml.JSONToYAML(asJSON))
)

func save(t *testing.T, data []byte) platform.Reader { return rig.Platforms(nil).Dump(write(t, data)) }

func write(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dump.txt")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func diagnosisIn(s platform.Snapshot) kube.Diagnosis {
	cluster := s.(*kubernetes.Snapshot).Cluster
	return must(cluster.Diagnose(kube.Question{Job: cluster.Find("big-job")[0]}))
}

func TestEveryWayOfSavingADumpGivesOneAnswer(t *testing.T) {
	crlf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	wide := func(order unicode.Endianness, data []byte) []byte {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(crlf(data)))
	}
	lines := strings.Split(strings.ReplaceAll(string(asJSON), ",\n", "\n"), "\n")
	objects := lines[1 : len(lines)-2]
	var documents []byte
	for _, object := range objects {
		documents = append(append(documents, "---\n"...), must(yaml.JSONToYAML([]byte(object)))...)
	}
	for name, data := range map[string][]byte{
		"JSON": asJSON, "YAML": asYAML, "CRLF": crlf(asYAML), "a mark": append([]byte("\ufeff"), asJSON...),
		"PowerShell JSON": wide(unicode.LittleEndian, asJSON), "PowerShell YAML": wide(unicode.LittleEndian, asYAML),
		"big-endian":     wide(unicode.BigEndian, asJSON),
		"appended twice": append(bytes.Clone(asJSON), asJSON...), "YAML appended twice": append(bytes.Clone(asYAML), asYAML...),
		"an object a line": []byte(strings.Join(objects, "\n")), "a bare array": []byte("[" + strings.Join(objects, ",") + "]"), "documents": documents,
		"two YAML lists in a row": append(bytes.Clone(asYAML), "apiVersion: v1\nitems: []\nkind: List\n"...),
		"after kubectl's warning": append([]byte("Warning: v1 Endpoints is deprecated in v1.33+\n"), asJSON...),
	} {
		snap, err := save(t, data).Read(t.Context())
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if diff := cmp.Diff(quota.Amounts{quota.Memory: 5 * quota.GiB}, diagnosisIn(snap).LargestNow); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestADumpThatIsCutAnywhereIsRefused(t *testing.T) {
	for _, data := range [][]byte{asJSON, asYAML} {
		for end := 20; end < len(data)-2; end += 97 {
			if _, err := save(t, data[:end]).Read(t.Context()); err == nil || !strings.Contains(err.Error(), "kubectl get") {
				t.Fatalf("cut after %q: %v", data[end-20:end], err)
			}
		}
	}
}

func TestWhatIsNoDumpNamesTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		"": "is empty", " \n": "is empty", "NAME READY STATUS\nbig-job 0/1 Pending\n": "kubectl's table",
		"\x1f\x8b\x08\x00": "unpack it first", "\x89PNG\r\n\x1a\n\x00\x00": "not a text file", "hello: world\nfrom: me\n": "snapshot FOLDER --htcondor",
		"{\x00\"\x00a\x00p\x00i\x00":                   "UTF-16 without a byte order mark",
		`{"apiVersion":"v1","items":[],"kind":"List"}`: "holds no Kubernetes nodes", "{\"apiVersion\":\"v1\",\n\"items\":[}": "line 2 is not valid JSON",
		`{"apiVersion":"v1","kind":"Node","metadata":{"name":"a"},"status":{"allocatable":{"memory":"12GB"}}}`: "a Node in it cannot be read",
	} {
		if _, err := save(t, []byte(text)).Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestAFileIsReadAgainOnlyWhenItChanges(t *testing.T) {
	path := write(t, asJSON)
	reader := rig.Platforms(nil).Dump(path)
	first := must(reader.Read(t.Context()))
	if must(reader.Read(t.Context())) != first {
		t.Error("it was parsed twice")
	}
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	if must(reader.Read(t.Context())) == first {
		t.Error("the change was missed")
	}
}

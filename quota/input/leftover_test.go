package input_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota/input"
)

var dumps = []string{"{\n  \"kind\": \"List\"\n}\n", "apiVersion: v1\nitems: []\nkind: List\n"}

func TestDataBesideADumpIsNamed(t *testing.T) {
	for data, want := range map[string]string{
		"NAME      AGE   REQUEST   LIMIT\ncompute   3d":     "a table",
		"NAME\tAGE\ncompute\t3d":                            "a table",
		"| CPUS | 8 | 24 |":                                 "a table",
		"Name:          compute\nNamespace:     team-a":     `what "kubectl describe" prints`,
		"> {\n>     \"kind\": \"List\"\n> }":                `data with ">"`,
		">> apiVersion: v1\n>> kind: ResourceQuota":         `data with ">"`,
		`the quota is {"kind": "ResourceQuota"}`:            "data within a sentence",
		"the quota is {apiVersion: v1, kind: ResourceQuota": "data within a sentence",
		"compute 3d limits.memory: 8Gi/8Gi":                 "a quota's figures",
	} {
		for _, dump := range dumps {
			for text, line := range map[string]int{dump + "$ kubectl get quota\n" + data: 5, data + "\n$ kubectl get all\n" + dump: 1} {
				err := input.Unwrap([]byte(text))
				if !strings.Contains(fmt.Sprint(err), fmt.Sprintf("line %d looks like %s", line, want)) {
					t.Errorf("%q gives %v", text, err)
				}
			}
		}
	}
}

func TestProseBesideADumpIsPassedOver(t *testing.T) {
	for _, prose := range []string{
		"It is stuck.  Why?  Thanks.", "> Can you send the dump?", "It asks for 8Gi | 2 cores", "PLEASE HELP",
		`$ kubectl patch job it -p '{"spec": {"suspend": false}}'`, "# NAME   AGE   LIMIT",
	} {
		for _, dump := range dumps {
			text := []byte(prose + "\n" + dump)
			err := input.Unwrap(text)
			if err != nil || strings.TrimSpace(string(text)) != strings.TrimSpace(dump) {
				t.Errorf("%q leaves %q and gives %v", prose, text, err)
			}
		}
	}
}

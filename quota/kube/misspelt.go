package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/quotabot/quotabot/quota/input"
)

// unreadKinds has every kind that is not read, for the API versions whose kinds are all known.
var unreadKinds = map[string][]Kind{
	"v1": {
		"Binding", "ComponentStatus", "Config", "Endpoints", "PodTemplate", "ReplicationController", "Secret", "Service", "ServiceAccount", "Status", "Template",
	},
	"apps/v1":  {"ControllerRevision", "DaemonSet"},
	"batch/v1": {},
}

// checkKind refuses a kind that no cluster has. The object may be the very quota or node that decides the answer.
func checkKind(kind Kind, apiVersion, name string) error {
	unread, allKnown := unreadKinds[apiVersion]
	_, read := feedOf(kind)
	if read || slices.Contains(unread, kind) {
		return nil
	}
	var candidates []string
	for _, f := range feeds {
		if allKnown || apiVersion == "" || groupOf(apiVersion) == groupOf(f.APIVersion) {
			candidates = append(candidates, string(f.Kind))
		}
	}
	isSlip := slices.ContainsFunc(candidates, func(candidate string) bool {
		const mostSlips = 2
		return levenshtein.ComputeDistance(strings.ToLower(candidate), strings.ToLower(string(kind))) <= mostSlips
	})
	if !allKnown && !isSlip {
		return nil
	}
	hint := input.Hint(string(kind), append(candidates, input.Strings(unread)...), "correct it, or take the object out.")
	return fmt.Errorf("the object %q has the kind %q, which Kubernetes does not have; %s You can save the dump again with %q", name, kind, hint, DumpCommand)
}

// groupOf is empty for the core group.
func groupOf(apiVersion string) string {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		return ""
	}
	return group
}

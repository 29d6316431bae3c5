package kube

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// deployment is one way in which a deployer takes a file.
type deployment struct {
	by  deployer
	way use // its last step is the deployer's plan
}

// deploymentsOf finds the deployers that take a file, by itself or through any kustomization along its uses.
func (k *kustomizations) deploymentsOf(file string, uses []use, deployers []deployer, links patch.Links) []deployment {
	var found []deployment
	for _, d := range deployers {
		d.folder = links.Resolve(d.folder)
		if k.picksUp(d, file) {
			found = append(found, deployment{d, use{{d.plan, 0}}})
		}
		for _, u := range uses {
			for i, step := range u {
				position, takes := k.partThatTakes(d, path.Dir(step.in.file))
				if takes {
					way := slices.Concat(u[:i+1], use{{d.plan, position}})
					found = append(found, deployment{d, way})
				}
			}
		}
	}
	return found
}

// partThatTakes finds the part of a deployer's plan that leads to a kustomization's folder.
func (k *kustomizations) partThatTakes(d deployer, folder string) (position int, takes bool) {
	if d.folder == folder || k.picksUp(d, folder) {
		return 0, true
	}
	position = slices.IndexFunc(d.plan.parts, func(p part) bool { return p.kind == componentPart && p.path == folder })
	return position, position >= 0
}

// picksUp reports whether a deployer finds a file or folder by searching its own, which it does until it meets a
// kustomization.
func (k *kustomizations) picksUp(d deployer, name string) bool {
	if name == d.folder || !patch.Within(name, d.folder) {
		return false
	}
	isChartTemplate := patch.Within(name, path.Join(d.folder, "templates"))
	if path.Dir(name) != d.folder && !d.recursive && !isChartTemplate {
		return false
	}
	for folder := name; folder != d.folder; {
		folder = path.Dir(folder)
		if k.byFolder[folder] != nil {
			return false
		}
	}
	relative := strings.TrimPrefix(name, d.folder+"/")
	if d.exclude != "" && matchesGlob(d.exclude, relative) {
		return false
	}
	isUnknown := strings.Contains(d.include, "{{")
	return d.include == "" || isUnknown || matchesGlob(d.include, relative)
}

var globToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".", `\{`, "(?:", `\}`, ")", ",", "|", `\[!`, "[^", `\[`, "[", `\]`, "]")

// matchesGlob follows Argo CD, where a star also matches slashes, and braces list alternatives.
func matchesGlob(glob, name string) bool {
	pattern := globToRegexp.Replace(regexp.QuoteMeta(glob))
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", name) // a broken glob matches nothing
	return matched
}

// checkDeployment refuses an edit that a deployer would take to another namespace, or would override.
func (k *kustomizations) checkDeployment(d deployment, change quota.Change, object *patch.Node) error {
	var before outcome
	if len(d.way) > 1 {
		var err error
		before, err = k.outcomeIn(d.way[:len(d.way)-1], change, object)
		if err != nil {
			return err
		}
	}
	if before.last != nil && !before.guessed {
		return nil // an overlay has replaced the file's value, so the deployer never sees it
	}
	after, err := k.outcomeIn(d.way, change, object)
	if err != nil {
		return err
	}
	namespace := cmp.Or(after.namespace, d.by.fallbackNamespace)
	switch {
	case namespace != "" && namespace != string(change.Scope) && !IsQueueChange(change):
		return &patch.UnpatchableError{Obstacle: patch.SharedFile, Name: limitName(change)}
	case after.copied:
		return &patch.UnpatchableError{Obstacle: patch.Shared, Name: limitName(change)}
	case after.last != nil && before.last == nil:
		return &patch.UnpatchableError{Obstacle: patch.Overridden, Name: limitName(change), Others: []string{after.last.file}}
	default:
		return nil
	}
}

package layout

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// moves names another component or base in place of the one from which the scope has its limits.
func (o overlay) moves(j job, wishes []wish) []move {
	oj := o.at(j)
	var moves []move
	for _, step := range oj.Steps {
		if oj.isShared(step, step.File) {
			continue
		}
		for _, part := range step.Parts {
			isTier := part.Key == kustomize.ComponentsKey || tierName.MatchString(part.Path) || strings.Contains(path.Dir(part.Path), "quota")
			isOutside := !step.IsDeployers() || part.Key == kustomize.ComponentsKey
			if isTier && isOutside && j.namespaceIn(part.Path) == "" && slices.ContainsFunc(oj.filesOf(part.Path), j.hasLimits) {
				moves = append(moves, oj.movesOf(step, part, wishes)...)
			}
		}
	}
	return moves
}

func (j overlayJob) filesOf(name string) []string {
	if plan := j.graph.At(name); plan != nil {
		return j.graph.Reads(plan)
	}
	return []string{name}
}

// movesOf changes one folder or file of a part's path at a time.
func (j overlayJob) movesOf(step *kustomize.Step, part kustomize.Part, wishes []wish) []move {
	var moves []move
	steps := strings.Split(part.Written, "/")
	for i, from := range slices.Backward(steps) {
		if from == ".." || from == "." || from == "" {
			continue
		}
		for _, to := range j.namesIn(path.Join(step.Folder, strings.Join(steps[:i], "/"))) {
			written := strings.Join(slices.Concat(steps[:i], []string{to}, steps[i+1:]), "/")
			other := j.Resolve(path.Join(step.Folder, written))
			if to == from || j.namespaceIn(other) != "" || !j.mayGive(other, wishes) {
				continue
			}
			list := slices.Concat(step.At, []string{part.Key})
			rename := inYAML(step.File, func(file *patch.File) error { return file.SetItem(list, part.Index, patch.String(written)) })
			moves = append(moves, move{rename, stem(from), stem(to)})
		}
	}
	return moves
}

// namesIn lists a folder's files and subfolders, unless they are too many to be tiers.
func (j overlayJob) namesIn(folder string) []string {
	const mostTiers = 50
	var names []string
	for _, entry := range j.Below(folder) {
		name, _, _ := strings.Cut(strings.TrimPrefix(entry.Path, folder+"/"), "/")
		if names = slices.Compact(append(names, name)); len(names) > mostTiers {
			return nil
		}
	}
	return names
}

var word = regexp.MustCompile(`[\w.]+`)

// mayGive reports whether a tier's files have the values that are wished for, anywhere.
func (j overlayJob) mayGive(tier string, wishes []wish) bool {
	var words []string
	for _, name := range j.filesOf(tier) {
		text, _ := j.Text(name)
		words = append(words, word.FindAllString(string(text), -1)...)
	}
	return hasAll(words, wishes)
}

func hasAll(texts []string, wishes []wish) bool {
	for _, w := range wishes {
		if !slices.ContainsFunc(texts, func(text string) bool { return w.New == "" || w.unitOf(text, w.New) != 0 }) {
			return false
		}
	}
	return true
}

package starter

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

// File is an entry under files. One without a scope is for all others.
type File struct {
	Scope quota.Scope
	Path  string
}

// Files lists the fewest entries that give each namespace its file: the exceptions, and then the path that most share.
func Files(paths map[quota.Scope]string) []File {
	usual := usualPath(paths)
	var files []File
	for _, scope := range slices.Sorted(maps.Keys(paths)) {
		if paths[scope] != usual && withMark(paths[scope], scope) != usual {
			files = append(files, File{Scope: scope, Path: paths[scope]})
		}
	}
	if usual != "" {
		files = append(files, File{Path: usual})
	}
	return files
}

// usualPath is empty unless it serves several namespaces, or has a place for each one's name.
func usualPath(paths map[quota.Scope]string) (usual string) {
	served := map[string]int{}
	for scope, path := range paths {
		served[path]++
		if marked := withMark(path, scope); marked != path {
			served[marked]++
		}
	}
	for _, path := range slices.Sorted(maps.Keys(served)) {
		isGeneral := served[path] > 1 || strings.Contains(path, platform.ScopeMark)
		if isGeneral && served[path] > served[usual] {
			usual = path
		}
	}
	return usual
}

// withMark replaces a namespace's name where it is a whole word of a path.
func withMark(path string, scope quota.Scope) string {
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(string(scope)) + `\b`)
	return name.ReplaceAllLiteralString(path, platform.ScopeMark)
}

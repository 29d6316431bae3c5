package condor

import (
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

// includedPath is what an include directive names, or "" for any other statement.
func (s statement) includedPath() string {
	directive, included, _ := strings.Cut(s.value, ":")
	if s.knob != "" || !s.open || !strings.Contains(strings.ToLower(directive), "include") {
		return ""
	}
	return strings.TrimSpace(included)
}

// configReader reads files of configuration as HTCondor does: through links, and with what they include in its place.
type configReader struct {
	draft   *patch.Draft
	patched string // left out wherever it turns up, since it is judged by itself
	left    int    // how many more files it may read
}

// statementsOf gives none for a file that is outside the repository. above lists the files that led here.
func (r *configReader) statementsOf(name string, above []string) ([]statement, error) {
	name = r.draft.Resolve(name)
	text, found := r.draft.Text(name)
	if !found || name == r.patched || slices.Contains(above, name) {
		return nil, nil
	}
	r.left--
	if r.left < 0 {
		return nil, &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
	}
	above = append(slices.Clip(above), name)
	own, _ := statements(string(text))
	var all []statement
	for _, s := range own {
		included, err := r.follow(s.includedPath(), above)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
		all = append(all, included...)
	}
	return all, nil
}

// follow reads what the last file of above refers to. A path on the hosts is matched by its last name.
func (r *configReader) follow(reference string, above []string) ([]statement, error) {
	if reference == "" {
		return nil, nil
	}
	beside := path.Join(path.Dir(above[len(above)-1]), reference)
	_, isBeside := r.draft.Find(beside)
	if isBeside {
		return r.statementsOf(beside, above)
	}
	var all []statement
	for _, entry := range r.draft.Entries {
		if path.Base(entry.Path) != path.Base(reference) {
			continue
		}
		found, err := r.statementsOf(entry.Path, above)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// isProse reports whether a file is notes for people. HTCondor could not start with it, so it is not installed.
func isProse(name string, all []statement) bool {
	isText := path.Ext(name) == ".md" || path.Ext(name) == ".txt"
	return isText && slices.ContainsFunc(all, func(s statement) bool { return s.foreign })
}

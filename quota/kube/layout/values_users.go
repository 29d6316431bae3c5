package layout

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// CheckValuesHaveLastWord refuses a value that other tenants take from the file, or that a second file of values may
// override: one that could be given to Helm after this file, and that has the live value at the same path.
func CheckValuesHaveLastWord(repository *patch.Repository, name string, changes []quota.Change, paths ValuePaths, others []quota.Scope) error {
	scope := changes[0].Scope
	v := valuesFile{repository: repository, name: name, scope: scope, others: others, files: map[string]bool{}}
	for _, entry := range repository.Entries {
		v.files[entry.Path] = !entry.Link
	}
	isKeyedByScope := true
	for _, change := range changes {
		namesScope := slices.ContainsFunc(paths.Of(change), func(step string) bool { return standsFor(step, scope) })
		isKeyedByScope = isKeyedByScope && namesScope
	}
	if !isKeyedByScope && repository.HasSecondName(name) {
		return &patch.UnpatchableError{Obstacle: patch.SharedFile}
	}
	later, err := v.read(func(other string) bool { return v.mayFollow(other) && (isKeyedByScope || !v.isAnothers(other)) })
	if err != nil {
		return err
	}
	for _, file := range later {
		for _, change := range changes {
			steps := paths.in(file.root.Get("0"), change)
			value, isSet := kube.ParseAmount(change.Resource, file.root.Get("0").Get(steps...).Text())
			if isSet && value == change.Old {
				return &patch.UnpatchableError{Obstacle: patch.Overridden, Name: strings.Join(steps, "."), Others: []string{file.name}}
			}
		}
	}
	isScopesOwn := isKeyedByScope || mentions(name, scope)
	holdsDefaults := v.isChartDefaults() || isBase(name)
	if isScopesOwn || !holdsDefaults {
		return nil
	}
	return v.checkHeirs(changes, paths)
}

// valuesFile is a file of values that is edited for one scope, amid its repository.
type valuesFile struct {
	repository *patch.Repository
	files      map[string]bool
	name       string
	scope      quota.Scope
	others     []quota.Scope
}

type parsedFile struct {
	name string
	root *patch.Node // nil if it is not YAML, so that Helm could not read it either
}

// read gives the nearest of the other YAML files that are wanted and may be deployed.
func (v valuesFile) read(isWanted func(name string) bool) ([]parsedFile, error) {
	var wanted []patch.Entry
	for _, entry := range v.repository.Entries {
		target := v.repository.Resolve(entry.Path)
		isYAML := patch.LanguageOfName(entry.Path) == patch.YAML
		isOtherFile := v.files[target] && target != v.name
		if isYAML && isOtherFile && !v.isUndeployed(entry.Path) && isWanted(entry.Path) {
			wanted = append(wanted, entry)
		}
	}
	wanted, err := loadNearest(v.repository, wanted, v.name, v.scope)
	var files []parsedFile
	for _, entry := range wanted {
		files = append(files, parsedFile{entry.Path, documentsOf(v.repository, entry.Path)})
	}
	return files, err
}

// checkHeirs refuses to change a default that another namespace's release does not replace.
func (v valuesFile) checkHeirs(changes []quota.Change, paths ValuePaths) error {
	files, err := v.read(func(other string) bool {
		isOtherChart := path.Dir(other) != path.Dir(v.name) && v.isChart(path.Dir(other))
		return !isOtherChart && !strings.HasPrefix(other, ".")
	})
	if err != nil {
		return err
	}
	for _, file := range files {
		for _, document := range file.root.Items() {
			isUnset := func(change quota.Change) bool { return document.Get(paths.Of(change)...) == nil }
			inherits := v.isAnothersValues(file.name, document) && slices.ContainsFunc(changes, isUnset)
			if inherits || v.isAnothersRelease(document) {
				return &patch.UnpatchableError{Obstacle: patch.SharedFile}
			}
		}
	}
	return nil
}

func (v valuesFile) isAnothersValues(name string, document *patch.Node) bool {
	if document.Get("kind") != nil {
		return false
	}
	namespace := document.Get("namespace").Text()
	if namespace != "" {
		return namespace != string(v.scope)
	}
	return v.isAnothers(name)
}

// isAnothersRelease reports whether an object of Argo CD or Flux installs the file's chart in another namespace.
func (v valuesFile) isAnothersRelease(object *patch.Node) bool {
	spec := cmp.Or(object.Get("spec", "template", "spec"), object.Get("spec"))
	chart := cmp.Or(spec.Get("source", "path").Text(), spec.Get("chart", "spec", "chart").Text())
	namespace := cmp.Or(spec.Get("destination", "namespace").Text(), spec.Get("targetNamespace").Text(), object.Get("metadata", "namespace").Text())
	return chart != "" && path.Clean(chart) == path.Dir(v.name) && namespace != string(v.scope)
}

// isAnothers reports whether a file's path names another namespace. team-a-dev.yaml is not team-a's if there is a
// namespace team-a-dev.
func (v valuesFile) isAnothers(file string) bool {
	return slices.ContainsFunc(v.others, func(other quota.Scope) bool {
		if other == defaultNamespace || !mentions(file, other) || mentions(v.name, other) {
			return false
		}
		return !mentions(file, v.scope) || mentions(string(other), v.scope)
	})
}

var (
	baseValues     = regexp.MustCompile(`^(values[._-])?(values|defaults?|common|base|global)([._-]values)?$`)
	baseFolder     = regexp.MustCompile(`^_?(defaults|common|bases?|global|shared)$`)
	overrideValues = regexp.MustCompile(`overrid|(^|[._-])(local|extra|custom)($|[._-])`)
	overrideFolder = regexp.MustCompile(`(^|/)(envs?|environments?|overlays?|overrides?|clusters?|stages?)/`)
)

func (v valuesFile) isChart(folder string) bool { return v.files[path.Join(folder, "Chart.yaml")] }

func (v valuesFile) isChartDefaults() bool {
	return stem(v.name) == "values" && v.isChart(path.Dir(v.name))
}

// isUndeployed reports whether a file is a template, an example, or one with which a chart is tested.
func (v valuesFile) isUndeployed(file string) bool {
	folder := path.Dir(file)
	if folder == path.Dir(v.name) {
		return undeployedPath.MatchString(path.Base(file))
	}
	isForTests := path.Base(folder) == "ci" || path.Base(folder) == "tests"
	return isForTests && v.isChart(path.Dir(folder)) || undeployedPath.MatchString(file)
}

// isBase reports whether a file's name, or its folder's, says that other files build on it.
func isBase(name string) bool {
	return baseFolder.MatchString(path.Base(path.Dir(name))) || stem(name) != "values" && baseValues.MatchString(stem(name))
}

// mayFollow goes by the usual names, since only the command that deploys a chart knows the order of its files.
// values-prod.yaml may follow values.yaml, but not values-staging.yaml.
func (v valuesFile) mayFollow(other string) bool {
	own := stem(v.name)
	theirs := stem(other)
	if patch.Within(other, path.Dir(v.name)) {
		extendsName := strings.HasPrefix(separators.Replace(theirs), separators.Replace(own)+"-")
		return baseValues.MatchString(own) || extendsName || overrideValues.MatchString(theirs)
	}
	switch {
	case v.isChartDefaults():
		return strings.Contains(other, "values") || mentions(other, v.scope) || overrideFolder.MatchString(other)
	case overrideFolder.MatchString(v.name):
		// Each environment has files of its own, so only those around a base may build on it.
		folder := path.Dir(v.name)
		return baseFolder.MatchString(path.Base(folder)) && patch.Within(other, path.Dir(folder))
	case isBase(v.name):
		return !isBase(other)
	default:
		return own == theirs && overrideFolder.MatchString(other)
	}
}

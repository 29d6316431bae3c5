package layout

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

// installer is a file with which a tool installs charts or applies modules, with values that are not read here. Those may
// override what an edit sets, or give it to other namespaces too, so nothing can be proved of what it deploys.
type installer struct {
	file    string
	tool    string
	method  patch.Method // of what it deploys
	targets []string     // the paths of that, as they are written
}

var (
	chartInYAML = regexp.MustCompile(`(?m)\bchart:[ \t]*((?:\{\{.*?\}\}|[^,}\s])+)`)
	chartInHCL  = regexp.MustCompile(`(?m)\bchart[ \t]*=[ \t]*(".*?"|\S+)`)
	sourceInHCL = regexp.MustCompile(`\bsource[ \t]*=[ \t]*(".*?"|\S+)`)
)

func (x *Index) findInstallers() {
	for _, name := range x.files {
		text, _ := x.Text(name)
		switch extension := path.Ext(name); {
		case (extension == ".tf" || extension == ".tofu") && x.has(name, `"helm_release"`):
			x.installers = append(x.installers, installer{name, "Terraform's helm_release", patch.ByHelm, firstGroups(chartInHCL, text)})
		case extension == ".hcl":
			var sources []string
			if x.has(name, "terraform {") { // which tells it from Packer and Nomad
				sources = firstGroups(sourceInHCL, text)
			}
			if path.Base(name) == "terragrunt.hcl" {
				sources = append(sources, `"."`)
			}
			x.installers = append(x.installers, installer{name, "Terragrunt", patch.ByTerraform, sources})
		case isHelmfile(x, name):
			if _, isPlain := helmfileReleases(x, name); !isPlain {
				x.installers = append(x.installers, installer{name, "Helmfile", patch.ByHelm, firstGroups(chartInYAML, text)})
			}
		}
	}
}

func firstGroups(pattern *regexp.Regexp, text []byte) (groups []string) {
	for _, match := range pattern.FindAllSubmatch(text, -1) {
		groups = append(groups, string(match[1]))
	}
	return groups
}

// installerOf names the installer that may deploy a folder, and is nil if there is none. One that computes the name of
// its target may deploy any folder, unless something else is known to deploy that.
func (x *Index) installerOf(folder string, method patch.Method, isDeployedOtherwise bool) error {
	for _, in := range x.installers {
		mayDeploy := func(target string) bool {
			isIt, isKnown := in.pointsAt(target, folder)
			return isIt || !isKnown && !isDeployedOtherwise
		}
		if in.method == method && slices.ContainsFunc(in.targets, mayDeploy) {
			return &patch.UnpatchableError{Obstacle: patch.Installed, File: in.file, Name: in.tool}
		}
	}
	return nil
}

// pointsAt goes by the last name alone where the rest of a path is computed, or is an address.
func (in installer) pointsAt(target, folder string) (isIt, isKnown bool) {
	isExpression := !isData(in.file) && path.Ext(in.file) != ".gotmpl" && !strings.HasPrefix(target, `"`)
	target = strings.Trim(strings.Replace(target, "${path.module}", ".", 1), `"'`)
	target, _, _ = strings.Cut(target, "?")
	isAddress := in.method == patch.ByTerraform && strings.Contains(target, ":")
	isInRepository := in.method == patch.ByHelm && !strings.ContainsAny(target, "/.") // which may well have the folder's chart
	switch {
	case isExpression || strings.ContainsAny(path.Base(target), "{}"):
		return false, false
	case strings.ContainsAny(target, "{}") || isAddress || isInRepository:
		return path.Base(target) == path.Base(folder), true
	default:
		return path.Join(path.Dir(in.file), target) == folder, true
	}
}

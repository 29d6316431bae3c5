package layout

import (
	"path"
	"regexp"

	"github.com/quotabot/quotabot/quota/patch"
)

// Some tools install a chart or apply a module with values that are not read here. They may override what an edit sets,
// or give it to other namespaces too, so nothing can be proved of it.

func (x *Index) findInstallers() {
	for _, name := range x.files {
		if isHelmfile(name) || path.Ext(name) == ".hcl" || x.hasHelmRelease(name) {
			x.installers = append(x.installers, name)
		}
	}
}

func (x *Index) hasHelmRelease(name string) bool {
	return path.Ext(name) == ".tf" && x.has(name, `"helm_release"`)
}

// chartInstaller names the file of such a tool that may install a chart. It is nil if there is none.
func (x *Index) chartInstaller(folder string) error {
	for _, name := range x.installers {
		switch {
		case x.hasHelmRelease(name) && x.mayPointAt(name, folder):
			return &patch.UnpatchableError{Obstacle: patch.Installed, File: name, Name: "Terraform's helm_release"}
		case isHelmfile(name) && x.mayPointAt(name, folder):
			if _, isPlain := helmfileReleases(x, name); !isPlain {
				return &patch.UnpatchableError{Obstacle: patch.Installed, File: name, Name: "Helmfile"}
			}
		}
	}
	return nil
}

// moduleInstaller is chartInstaller for a root module of Terraform.
func (x *Index) moduleInstaller(folder string) error {
	for _, name := range x.installers {
		isBeside := path.Base(name) == "terragrunt.hcl" && path.Dir(name) == folder
		isSource := path.Ext(name) == ".hcl" && x.has(name, "terraform {") && x.mayPointAt(name, folder)
		if isBeside || isSource {
			return &patch.UnpatchableError{Obstacle: patch.Installed, File: name, Name: "Terragrunt"}
		}
	}
	return nil
}

// mayPointAt reports whether a file has a path that ends in a folder's name. Paths are often put together from variables,
// so no more of it is sure to be written out. A file within the folder needs no name for it.
func (x *Index) mayPointAt(file, folder string) bool {
	if patch.Within(file, folder) {
		return true
	}
	text, _ := x.Text(file)
	return regexp.MustCompile(`(?m)(/|chart\W+)` + regexp.QuoteMeta(path.Base(folder)) + `/?(["'?,}\s]|$)`).Match(text)
}

package layout

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// isHelmfile goes by what a file has, since one Helmfile may take in others of any name.
func isHelmfile(files patch.Files, name string) bool {
	if !isData(name) && path.Ext(name) != ".gotmpl" {
		return false
	}
	text, _ := files.Text(name)
	hasReleases := bytes.HasPrefix(text, []byte("releases:")) || bytes.Contains(text, []byte("\nreleases:"))
	isNamedSo := strings.HasPrefix(path.Base(name), "helmfile")
	return (hasReleases || isNamedSo) && bytes.Contains(text, []byte("chart:"))
}

// helmfileReleases lists the releases whose chart, or folder of manifests, is in the repository. It is false, and lists none, if the file
// computes something, or if one of those releases has values in a form that is not read.
func helmfileReleases(files patch.Files, name string) (releases []deployer, isPlain bool) {
	text, _ := files.Text(name)
	documents, err := patch.Parse(text)
	if err != nil || bytes.Contains(text, []byte("{{")) {
		return nil, false
	}
	for i, document := range documents.Items() {
		for j, written := range document.Get("releases").Items() {
			d, isRead := helmfileRelease(path.Dir(name), written, []string{strconv.Itoa(i), "releases", strconv.Itoa(j)})
			isLocal := len(files.Below(d.folder)) > 0
			switch {
			case written.Get("chart") == nil || isLocal && !isRead:
				return nil, false
			case isLocal && written.Get("installed").Text() != "false":
				releases = append(releases, d)
			}
		}
	}
	return releases, true
}

// unreadReleaseKeys give a release values, or change what its chart makes.
var unreadReleaseKeys = []string{
	"inherit", "secrets", "setString", "setTemplate", "valuesTemplate", "condition", "strategicMergePatches", "jsonPatches", "transformers", "postRenderer",
}

// helmfileRelease reads files of values, a last mapping of values, and set. It takes the Helmfile's folder, and the
// release's path in the file.
func helmfileRelease(folder string, written *patch.Node, at []string) (d deployer, isRead bool) {
	d = deployer{
		folder:       path.Join(folder, written.Get("chart").Text()),
		fallback:     quota.Scope(written.Get("namespace").Text()),
		release:      written.Get("name").Text(),
		name:         written.Get("name").Text(),
		parameters:   written.Get("set"),
		parametersAt: slices.Concat(at, []string{"set"}),
	}
	values := written.Get("values").Items()
	for i, item := range values {
		switch {
		case item.Mapping() && i == len(values)-1:
			d.inline = item
			d.values = slices.Concat(at, []string{"values", strconv.Itoa(i)})
		case isData(item.Text()) && !strings.ContainsAny(item.Text(), "*:"): // no pattern and no address
			d.valueFiles = append(d.valueFiles, path.Join(folder, item.Text()))
		default:
			return d, false
		}
	}
	hasUnreadKey := slices.ContainsFunc(written.Keys(), func(key string) bool { return slices.Contains(unreadReleaseKeys, key) })
	lacksValue := slices.ContainsFunc(d.parameters.Items(), func(parameter *patch.Node) bool { return !parameter.Get("value").Scalar() })
	return d, !hasUnreadKey && !lacksValue
}

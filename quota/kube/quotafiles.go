package kube

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/patch"
)

// QuotaFiles finds, for each of some namespaces, the files of a repository that hold a ResourceQuota of its own. A
// quota that names no namespace counts for the one that its path names. Files that are no YAML, such as templates, are passed over.
func QuotaFiles(repository fs.FS, namespaces []quota.Scope) (map[quota.Scope][]string, error) {
	files := map[quota.Scope][]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
			return nil
		}
		for _, namespace := range namespacesWithQuota(repository, name, namespaces) {
			files[namespace] = append(files[namespace], name)
		}
		return nil
	})
	return files, err
}

func namespacesWithQuota(repository fs.FS, name string, known []quota.Scope) []quota.Scope {
	const largest = 4 << 20
	file, err := repository.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, err := input.Read(file, largest)
	if err != nil || !bytes.Contains(text, []byte(quotas.kind)) {
		return nil
	}
	documents, err := patch.Parse(text)
	if err != nil {
		return nil
	}
	var found []quota.Scope
	for _, object := range objectsIn(documents) {
		if object.Get("kind").Text() != string(quotas.kind) {
			continue
		}
		namespace := quota.Scope(object.Get("metadata", "namespace").Text())
		if namespace == "" {
			namespace = namespaceInPath(name, known)
		}
		if slices.Contains(known, namespace) && !slices.Contains(found, namespace) {
			found = append(found, namespace)
		}
	}
	return found
}

// namespaceInPath takes the last folder or file that has a namespace's name.
func namespaceInPath(name string, known []quota.Scope) quota.Scope {
	parts := strings.Split(strings.TrimSuffix(name, path.Ext(name)), "/")
	for _, part := range slices.Backward(parts) {
		if slices.Contains(known, quota.Scope(part)) {
			return quota.Scope(part)
		}
	}
	return ""
}
